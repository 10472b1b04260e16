# The settings of the training, from the head, the model's size and the amount of speech.
# shellcheck shell=bash disable=SC2034,SC2154

choose_settings() {
  local seconds clips dim blocks batch_seconds least_updates least_epochs rate
  seconds=$(summary seconds) clips=$(wc -l <data/train/text) dim=$(fact dim) blocks=$(fact blocks)
  seconds=$((${seconds%.*} + 1))
  if [[ $head == whisper ]]; then
    # Two full windows and one with a lone clip. Those must not be sorted by length, since users' speech is not.
    batch_seconds=55 least_updates=120 least_epochs=2 rate=15360
    : "${freeze:=$((blocks / 2))}"
    settings=(--max-grad-norm=1 --bucket-batches=1000000 --piece-frames=12000)
    augmentations="frequency_mask[n=1,size=8~8,domain=features] time_mask[n=1,size=60~60,domain=features]"
  else
    batch_seconds=16 least_updates=2000 least_epochs=3 rate=35840
    settings=(--max-grad-norm=5 --onorm=target --best-by=ter)
    if [[ $(fact type) == whisper && -z $freeze ]]; then
      least_updates=4500
      augmentations="tempo[factor=1~0.15] pitch[pitch=1~0.08] time_mask[n=3,size=60~60,domain=features]"
      augmentations+=" frequency_mask[n=2,size=9~9,domain=features]"
    else
      # With the masks behind the frozen layers, those need to run only once.
      mask_share=0.1
      [[ " ${train_options[*]} " == *" --augment="* ]] || settings+=(--feature-cache=exp/feature_cache)
    fi
  fi

  # Its matrices start at nothing.
  ((lora == 0)) || rate=$((1000 * dim))

  local batch=$(((batch_seconds * clips + seconds / 2) / seconds)) batches epochs warmup
  ((batch >= 2)) || batch=2
  batches=$(((clips + batch - 1) / batch))
  epochs=$(((least_updates + batches - 1) / batches))
  epochs=$((epochs < least_epochs ? least_epochs : epochs > 20 ? 20 : epochs))
  warmup=$((epochs * batches < 4000 ? epochs * batches / 10 : 400))
  # Adam's steps add up along a row of weights, so a wider model takes a lower rate.
  settings+=(--learning-rate="$((rate / dim))e-6" --optimizer=adamw --beta2=0.98 --weight-decay=0.01 --decay=cosine
    --batch-size="$batch" --epochs="$epochs" --warmup-updates="$warmup" --max-to-keep=1)
}
