# shellcheck shell=bash disable=SC2034
init_options=(--features=deepspeech --normalize=dimension)
augmentations="pitch[pitch=1~0.08] tempo[factor=1~0.15] time_mask[n=2,size=40~40,domain=features]"
data_options=(--augment="$augmentations")
# On 90 held-out utterances, a model from the middle of the decay is often best by luck, and is worse on others.
train_options=(--epochs=160 --optimizer=adamw --weight-decay=0.1 --learning-rate=0.003
  --decay=cosine --best-by=last --max-to-keep=1 --max-grad-norm=25)
search_options=()
