# Networks of Kaldi's other families, in the sizes of its recipes, on the shared chain workload.
# shellcheck shell=bash disable=SC2154

lstm_layers() {
  local n
  echo 'relu-batchnorm-layer name=first dim=1024 input=Append(-2,-1,0,1,2)'
  for n in 1 2 3; do
    echo "relu-batchnorm-layer name=a$n dim=1024 input=Append($((n > 1 ? -3 : -1)),0,$((n > 1 ? 3 : 1)))"
    echo "relu-batchnorm-layer name=b$n dim=1024 input=Append($((n > 1 ? -3 : -1)),0,$((n > 1 ? 3 : 1)))"
    echo "fast-lstmp-layer name=lstm$n cell-dim=1024 recurrent-projection-dim=256 non-recurrent-projection-dim=256 delay=-3 decay-time=20"
  done
}

# tdnnf_layers COUNT
tdnnf_layers() {
  local n
  for ((n = 1; n <= $1; n++)); do echo "tdnnf-layer name=tdnnf$n dim=768 bottleneck-dim=96 time-stride=3"; done
}

cnn_layers() {
  local n=0 height=40 shape
  for shape in 40:48 40:48 20:64 20:64 10:64 5:128; do
    echo "conv-relu-batchnorm-layer name=cnn$((++n)) height-in=$height height-out=${shape%:*} num-filters-out=${shape#*:}" \
      "height-subsample-out=$((height / ${shape%:*})) time-offsets=-1,0,1 height-offsets=-1,0,1"
    height=${shape%:*}
  done
  echo 'tdnnf-layer name=joint dim=768 bottleneck-dim=192 time-stride=0 bypass-scale=0'
  tdnnf_layers 7
}

attention_layers() {
  echo 'relu-batchnorm-layer name=first dim=768 input=Append(-1,0,1)'
  tdnnf_layers 4
  echo 'attention-relu-batchnorm-layer name=attention num-heads=15 value-dim=80 key-dim=40 num-left-inputs=3' \
    'num-right-inputs=2 time-stride=3'
}

bench_families() {
  local n repeat
  need_shared bench/chain/cegs.ark
  need_kaldi
  for n in lstm cnn attention; do
    {
      echo 'input dim=40 name=input' && "${n}_layers"
      echo 'output-layer name=output include-log-softmax=false dim=3280'
      echo 'output-layer name=output-xent input=[-2] dim=3280 learning-rate-factor=5'
    } >network.xconfig
    nnet3-xconfig-to-configs --print-args=false --xconfig-file=network.xconfig --config-dir=.
    "$kaldi/bin/nnet3-init" --srand=1 final.config 0.raw 2>init.log || die "$(<init.log)"
    heading "$n, 8 steps" "CPU s" "wall s" "peak MB" objective
    for ((repeat = 0; repeat < repeats; repeat++)); do
      train_chain "$n.kaldi" 1 "$kaldi/bin"
      train_chain "$n.1" 1 "$JEBENA_BIN" --precision=auto --num-threads=1 --profile
      train_chain "$n.fp32" 1 "$JEBENA_BIN" --num-threads=1
    done
    show "$n.kaldi" Kaldi 1:1 2:1 3:0 4:4
    show "$n.1" Jebena 1:1 2:1 3:0 4:4
    show "$n.fp32" "Jebena, fp32" 1:1 2:1 3:0 4:4
    target "$n: times as fast as Kaldi" "$(ratio "$n".{kaldi,1} 1)" ">= 2"
  done
}
