# shellcheck shell=bash disable=SC2034
init_options=(--features=deepspeech --normalize=dimension)
augmentations="tempo[factor=1~0.1,domain=features] time_mask[n=2,size=60~40,domain=features]"
augmentations+=" frequency_mask[n=2,size=1~1,domain=features]"
data_options=(--augment="$augmentations")
train_options=(--epochs=40 --batch-size=8 --optimizer=adam --learning-rate=0.001 --warmup-updates=100 --decay=cosine
  --max-grad-norm=100 --early-stop-epochs=15 --min-delta=0 --max-to-keep=1)
search_options=()
