head: my_parts:Expectiles
kwargs: {count: 5}
