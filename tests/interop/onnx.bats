#!/usr/bin/env bats
# ONNX Runtime on each kind of network that "jebena export --format onnx" takes. tests/peers has trained chain models.
load ../support/common
load ../support/tones

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  tone_set abc train 'ab c' 'ca b' 'bc a cab' 'cab ba ac b'
  import-data-dir abc/train.csv data
  letter-alphabet data alphabet.txt
  export DATA=$PWD/data ALPHABET=$PWD/alphabet.txt
}

setup() {
  enter_test_folder
  need_peers
}

peer() { "$JEBENA_PEERS/bin/python" "$ROOT/tests/peers/$1.py" "${@:2}"; }

# expect_letters OPTION...: for letter-init. A few updates move the first values, and give batch norm its statistics.
expect_letters() {
  letter-init --alphabet="$ALPHABET" "$@" 0.mdl
  rm -rf exp
  letter-train --epochs=2 --batch-size=2 --learning-rate=0.01 0.mdl "$DATA" '' exp
  jebena export --format onnx exp model.onnx
  letter-compute exp/final.mdl "$DATA" ark:scores
  peer with_onnx model.onnx scores "$DATA/wav.scp"
}

# expect_chain LAYER...: of random weights. If a layer reads i-vectors, each utterance gets one.
expect_chain() {
  local inputs=('input name=input dim=13') ivectors=()
  mkdir -p exp
  echo 3 >exp/frame_subsampling_factor && echo --norm-means=false >exp/cmvn_opts && echo --dither=0 >mfcc.conf
  compute-mfcc-feats --config=mfcc.conf "scp:$DATA/wav.scp" ark:mfcc
  compute-cmvn-stats ark:mfcc ark:cmvn && apply-cmvn --norm-vars=true ark:cmvn ark:mfcc ark:features
  if [[ $* == *ivector* ]]; then
    inputs=('input name=ivector dim=2' "${inputs[@]}") ivectors=(ivectors)
    awk '{ print $1, "[", NR, -1, "]" }' "$DATA/wav.scp" | copy-vector ark:- ark:ivectors
  fi
  printf '%s\n' "${inputs[@]}" "$@" 'output-layer name=output dim=6 include-log-softmax=false param-stddev=0.1' >xconfig
  nnet3-xconfig-to-configs --xconfig-file=xconfig --config-dir=.
  chain-gen-topo 2:3 1 >topo && gmm-init-mono topo 13 0.trans_mdl tree
  nnet3-init final.config 0.raw && nnet3-am-init 0.trans_mdl 0.raw exp/final.mdl
  jebena export --format onnx --mfcc-config mfcc.conf exp model
  nnet3-compute --frame-subsampling-factor=3 --frames-per-chunk=300 ${ivectors:+--ivectors=ark:ivectors} exp/final.mdl \
    ark:features ark:scores
  peer with_onnx model/model.onnx scores features "${ivectors[@]}"
}

@test "a chain TDNN-F, with i-vectors and without" {
  layers=('tdnnf-layer name=b dim=16 bottleneck-dim=4 time-stride=1' 'tdnnf-layer name=c dim=16 bottleneck-dim=4 time-stride=3'
    'prefinal-layer name=d big-dim=16 small-dim=8')
  expect_chain 'idct-layer name=idct dim=13 affine-transform-file=idct.mat' 'delta-layer name=deltas' \
    'relu-batchnorm-layer name=a dim=16' "${layers[@]}"
  expect_chain 'relu-renorm-layer name=a dim=16 input=Append(-1,0,1,ReplaceIndex(ivector,t,0))' "${layers[@]}"
}

@test "a chain network with Kaldi's convolution and attention" {
  expect_chain 'conv-relu-renorm-layer name=a height-in=13 height-out=13 num-filters-out=3 time-offsets=-1,0,1 height-offsets=-1,0,1' \
    'attention-relu-renorm-layer name=b num-heads=2 key-dim=4 value-dim=5 num-left-inputs=2 num-right-inputs=1'
}

@test "a chain Conformer" {
  expect_chain 'conv-layer name=front dim=16 kernel=3 stride=3 padding=1 activation=swish layer-norm=true' \
    'conformer-layer name=block heads=2 expansion=2 kernel=5'
}

@test "DeepSpeech's network, and wav2letter's with CTC and with ASG" {
  expect_letters --n-hidden=32
  expect_letters --features=wav2letter --xconfig="$ROOT/egs/an4/conf/wav2letter-ctc.xconfig"
  expect_letters --features=wav2letter --xconfig="$ROOT/egs/an4/conf/wav2letter-asg.xconfig" --criterion=asg --replabel=1
}

@test "letter models with the other kinds of layer" {
  printf '%s\n' 'V -1 NFEAT 1 0' 'C2 1 6 5 3 1 2 4 1 2 1' T 'M 3 2 2 2 1 0' 'WN 3 C2 6 10 3 3 1 1 -1 -1 1 2' 'GLU 2' \
    'LN 0 1 2' 'A 2 3 1 3 1 1' HT 'V 0 20 1 0' 'RO 1 3 0 2' 'LSTM 20 16 2 1' 'LN 0' 'WN 0 L 32 NLABEL' 'LSM 0' >all.arch
  cat >spliced.xconfig <<'END'
input name=input dim=NFEAT
band-mask-layer name=masks frequency-width=3 frequency-masks=1
relu-renorm-layer name=tdnn dim=32 input=Append(-2,0,3) target-rms=0.5
tdnnf-layer name=tdnnf dim=32 bottleneck-dim=8 time-stride=2
conv-layer name=even dim=16 kernel=4 stride=2 activation=sigmoid
conformer-layer name=block heads=2 kernel=5 chunk=4 past-chunks=2
dense-layer name=labels dim=NLABEL
output name=output
END
  expect_letters --arch=all.arch
  expect_letters --features=wav2letter --xconfig=spliced.xconfig
}

@test "the encoders of wav2vec2 and Whisper, with a CTC head" {
  for kind in wav2vec2 whisper; do
    python3 "$ROOT/tests/support/toy_pretrained.py" $kind $kind
    expect_letters --pretrained=$kind
  done
}

@test "every op, on a whole sequence and on a chunk" {
  "$JEBENA_BIN/../tests/onnx-probe" ark:numbers
  peer with_onnx_ops numbers
}
