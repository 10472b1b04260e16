# shellcheck shell=bash disable=SC2034
init_options=(--features=wav2letter --criterion=ctc)
augmentations="tempo[factor=1~0.1,domain=features] time_mask[n=2,size=60~40,domain=features]"
augmentations+=" frequency_mask[n=2,size=4~3,domain=features]"
data_options=(--augment="$augmentations")
train_options=(--epochs=40 --batch-size=8 --optimizer=adam --learning-rate=0.001 --warmup-updates=100 --decay=cosine
  --max-grad-norm=10 --early-stop-epochs=15 --min-delta=0 --max-to-keep=1 --onorm=target --sqnorm=true)
search_options=()
