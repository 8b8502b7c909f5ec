torso: my_parts:Gated
kwargs: {width: 32}
hidden: [32]
