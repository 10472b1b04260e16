#!/usr/bin/env bats
# Importing pretrained models, from folders and from a stand-in for the hub. tests/interop checks their numbers.

load ../support/common
load ../support/http_server

setup() {
  enter_test_folder
  export HF_HOME=$PWD/home HF_HUB_OFFLINE=1
  unset HF_HUB_CACHE HF_TOKEN HF_TOKEN_PATH
  sox -R -n -r 16000 -b 16 short.wav synth 1.5 sine 200-900 gain -9
}

teardown() { stop_server; }

toy() { python3 "$ROOT/tests/support/toy_pretrained.py" "$@"; }

# The model our/toy, on a hub at $HF_ENDPOINT.
start_hub() {
  toy whisper site/our/toy/resolve/main
  ln -s main "site/our/toy/resolve/$(printf 'c%.0s' {1..40})"
  start_server
  export HF_ENDPOINT=$URL HF_HUB_OFFLINE=0
}

@test "Whisper transcribes a recording of many windows, with times in order, the same on any threads" {
  toy whisper toy
  jebena import toy bundle
  rm -r toy
  sox -R short.wav long.wav pad 0 0.5 repeat 5
  jebena transcribe --format=ctm --num-threads=1 bundle long.wav >one
  jebena transcribe --format=ctm --num-threads=2 bundle long.wav | cmp - one
  awk '$3 < last || $3 + $4 > 12.01 || $5 !~ /^[a-l.]+$/ { bad = 1 } { last = $3 } END { exit bad || last < 9 }' one
  sox -n -r 16000 -b 16 -D silence.wav trim 0 5
  [[ -z $(jebena transcribe bundle silence.wav) ]]
}

@test "a language that is given, at import or later, steers Whisper" {
  toy whisper toy
  jebena import --language nl toy bundle
  heard() { jebena transcribe --format=json "$@" bundle short.wav; }
  [[ $(heard) == "$(heard --language nl)" && $(heard) != "$(heard --language en)" ]]
  [[ $(heard --language auto) == "$(heard)" || $(heard --language auto) == "$(heard --language en)" ]]
  run -1 heard --language dutch
  [[ $output == *"does not know the language 'dutch'; it has en nl"* ]]
  run -1 jebena import --language xx toy other
  [[ ! -e other ]]
}

@test "a beam keeps times in order, finds other texts, and leaves each file to itself" {
  toy whisper toy
  jebena import toy bundle
  sox -R short.wav long.wav pad 0 0.5 repeat 5
  jebena transcribe --format=ctm --beam=4 bundle long.wav >wide
  awk '$3 < last || $3 + $4 > 12.01 { bad = 1 } { last = $3 } END { exit bad || last < 9 }' wide
  [[ $(jebena transcribe --format=ctm bundle long.wav) != "$(<wide)" ]]
  jebena transcribe --format=ctm --beam=4 bundle short.wav long.wav | grep ^long | cmp - wide
  run -1 jebena transcribe --beam=-1 bundle short.wav
  [[ $output == *'--beam must be from 1'* ]]
}

@test "with --int8 a bundle is smaller, says what the floats say, and can be imported again" {
  TOY_WIDTH=2048 toy whisper toy
  jebena import toy floats
  jebena import --int8 toy bytes
  (($(stat --format=%s bytes/am/model.safetensors) * 2 < $(stat --format=%s floats/am/model.safetensors)))
  said=$(jebena transcribe floats short.wav)
  [[ -n $said && $(jebena transcribe bytes short.wav) == "${said:0:8}"* ]]
  jebena transcribe --format=ctm --num-threads=1 bytes short.wav | cmp - <(jebena transcribe --format=ctm --num-threads=2 bytes short.wav)
  jebena import bytes/am widened
  [[ $(jebena transcribe widened short.wav) == "${said:0:8}"* ]]
  toy wav2vec2 small
  run -1 jebena import --int8 small other
  [[ $output == *'has no large one'* && ! -e other ]]
}

@test "a CTC model becomes a letter model" {
  toy wav2vec2 toy
  jebena import toy bundle
  [[ $(jebena transcribe bundle short.wav) =~ ^[AB\ ]+$ ]]
  jebena export --format onnx bundle/am model.onnx
  sox short.wav tiny.wav trim 0 100s
  [[ -z $(jebena transcribe bundle tiny.wav) ]]
  run -1 jebena transcribe --language nl bundle short.wav
  run -1 jebena import --language nl toy other
}

@test "a tensor that is missing or left over, and a setting that is not supported, are named" {
  refused() {
    rm -rf toy && toy "$1" toy "$2"
    run -1 jebena import toy bundle
    [[ $output == *"$3"* && ! -e bundle ]]
  }
  refused whisper -model.encoder.layers.0.fc1.bias 'lacks the tensor model.encoder.layers.0.fc1.bias'
  refused whisper -model.decoder.layers.0.fc2.bias 'layers.0.fc2'
  refused whisper -model.decoder.layer_norm.weight 'model.decoder.layer_norm.bias'
  refused whisper +model.encoder.gate 'has the tensor model.encoder.gate'
  refused whisper 'activation_function="relu"' 'activation_function is'
  refused whisper d_model=100000 'far larger'
  refused whisper encoder_ffn_dim=11 'layers.0.fc1 do not have the shape'
  refused wav2vec2 -wav2vec2.encoder.pos_conv_embed.conv.weight 'lacks the tensor wav2vec2.encoder.pos_conv_embed.conv.weight'
  refused wav2vec2 -lm_head.weight 'encoder alone'
  refused wav2vec2 add_adapter=true 'add_adapter is'
  refused wav2vec2 'model_type="wavlm"' 'only whisper, wav2vec2 and hubert'
}

@test "a pickle, a file that is cut short, and a shard outside the folder are refused" {
  toy whisper toy
  mv toy/model.safetensors toy/pytorch_model.bin
  run -1 jebena import toy bundle
  [[ $output == *'is a pickle'* ]]
  mv toy/pytorch_model.bin outside
  echo '{"weight_map": {"a": "../outside"}}' >toy/model.safetensors.index.json
  run -1 jebena import toy bundle
  [[ $output == *'cannot be the name of a file'* ]]
  head -c -9 outside >toy/model.safetensors
  run -1 jebena import toy bundle
  [[ $output == *'cut short'* ]]
}

@test "a download goes on where it broke off, is checked, and is then not needed" {
  start_hub
  echo 9000 >site/cut
  run -1 jebena import our/toy bundle
  [[ $output == *'broke off'* && ! -e bundle ]]
  rm site/cut
  local part
  part=$(echo home/hub/models--our--toy/blobs/*.incomplete)
  cp "$part" good
  printf x | dd of="$part" conv=notrunc status=none
  run -1 jebena import our/toy bundle
  [[ $output == *'arrived damaged'* && ! -e $part ]]
  mv good "$part"
  jebena import our/toy bundle
  cmp home/hub/models--our--toy/snapshots/c*/model.safetensors site/our/toy/resolve/main/model.safetensors
  [[ $(grep -c 'model.safetensors 0' site/requests.log) == 1 ]]
  rm -r site/our
  jebena import our/toy again
  HF_HUB_OFFLINE=1 jebena import our/toy again
}

@test "a name that the hub lacks, or keeps to itself" {
  start_hub
  run -1 jebena import our/other bundle
  [[ $output == *'no such model'* ]]
  HF_HUB_OFFLINE=1 run -1 jebena import our/toy bundle
  [[ $output == *'HF_HUB_OFFLINE is set'* ]]
  echo secret >site/token
  run -1 jebena import our/toy bundle
  [[ $output == *'set HF_TOKEN'* ]]
  HF_TOKEN=secret jebena import our/toy bundle
  mkdir second && cp site/token second
  HF_HOME=second jebena import our/toy bundle
}

@test "compute-encoder-feats gives a frame for each step of any length of audio" {
  toy whisper toy
  sox short.wav long.wav repeat 4
  printf 'long long.wav\nshort short.wav\n' >wav.scp
  for pad in true false; do
    [[ $(compute-encoder-feats --pad=$pad toy scp:wav.scp ark:- | feat-to-len ark:- ark,t:- | xargs) == 'long 375 short 75' ]]
  done
  run -1 compute-encoder-feats --layer=2 toy scp:wav.scp ark:out
  [[ $output == *'--layer must be from 0 to 1'* ]]
}
