sampler: my_parts:Newest
