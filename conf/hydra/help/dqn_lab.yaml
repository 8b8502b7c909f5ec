app_name: dqn-lab train
header: ""
footer: ""
template: |
  usage: dqn-lab train [-m] [group=option ...] [key=value ...]

    dqn-lab train algo=rainbow env=cartpole seed=3
    dqn-lab train algo=double buffer=prioritized network.dueling=true "seed=[0,1,2]"

  == Groups ==
  $APP_CONFIG_GROUPS
  == Settings ==
  $CONFIG
  --cfg job prints the composed config; --hydra-help lists Hydra's other flags.
