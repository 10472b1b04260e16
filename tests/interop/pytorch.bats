#!/usr/bin/env bats
# The letter-based networks, CTC and the optimisers beside PyTorch.

load ../support/common

twin() {
  [[ -x ${JEBENA_TORCH:-}/bin/python ]] || lacks_peer "JEBENA_TORCH names no PyTorch installation"
  "$JEBENA_TORCH/bin/python" "$BATS_TEST_DIRNAME/pytorch_twin.py" "$JEBENA_BIN/../tests/descent-probe" "$1"
}

@test "DeepSpeech's network with Adam" { twin deepspeech; }
@test "DeepSpeech's network with layer norm and AdamW" { twin deepspeech-layer-norm; }
@test "wav2letter's tutorial network with clipped SGD" { twin wav2letter; }
@test "the other layers of .arch files, with momentum" { twin every-layer; }
@test "the Conformer, whole and in chunks, behind a grouped convolution, GELU and group norm" { twin conformer; }
