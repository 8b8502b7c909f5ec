# @package _global_
# Any Gymnasium task, named by env.id, with the general settings of config.yaml.
