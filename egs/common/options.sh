# Takes the options of a small chain recipe: its own, these, and those of every recipe.
# shellcheck shell=bash disable=SC2034

usage+="
  --train-opts X    More options for steps/nnet3/chain/train.sh, such as '--trainer.num-epochs 8'
  --train-stage N   Go on with an interrupted training from its iteration N"
dev=false
train_opts=
train_stage=
. stages.sh
read -ra more_train_options <<<"$train_opts"
