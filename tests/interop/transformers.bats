#!/usr/bin/env bats
# Pretrained models beside transformers: tiny random ones of each variant, which it writes, and real ones.

load ../support/common

twin() {
  [[ -x ${JEBENA_TORCH:-}/bin/transformers ]] || lacks_peer "JEBENA_TORCH names no PyTorch installation with transformers"
  "$JEBENA_TORCH/bin/python" "$BATS_TEST_DIRNAME/transformers_twin.py" "$JEBENA_BIN/../tests" "$@"
}

@test "tiny random models: Whisper, wav2vec2 with both norms, MMS's adapters and HuBERT, in shards and half precision" {
  twin
}

@test "real models" {
  [[ -n ${JEBENA_PRETRAINED:-} ]] || skip "JEBENA_PRETRAINED names no models to download"
  read -ra models <<<"$JEBENA_PRETRAINED"
  twin "${models[@]}"
}
