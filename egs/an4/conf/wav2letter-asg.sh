# shellcheck shell=bash disable=SC2034
init_options=(--features=wav2letter --criterion=asg --replabel=2 --surround='|' --transdiag=4)
augmentations="pitch[pitch=1~0.08] tempo[factor=1~0.15,domain=features] time_mask[n=2,size=40~40,domain=features]"
augmentations+=" frequency_mask[n=2,size=3~3,domain=features]"
data_options=(--augment="$augmentations")
train_options=(--epochs=60 --optimizer=adamw --weight-decay=0.1 --learning-rate=0.003
  --decay=cosine --best-by=ter --max-to-keep=1 --max-grad-norm=5 --onorm=target --sqnorm=true
  --transition-rate=0.006 --linseg-updates=100)
search_options=()
