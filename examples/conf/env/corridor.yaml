# @package _global_
env:
  id: my_parts:Corridor-v0
train:
  steps: 10_000
