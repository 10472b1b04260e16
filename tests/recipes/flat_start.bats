#!/usr/bin/env bats
# Training without times: from transcripts alone, and on unconstrained examples. The corpus is made up.

load ../support/common
load ../support/toy_corpus

setup() {
  enter_test_folder
  mkdir -p "my data" model/configs
  (cd "my data" && make_toy_corpus)
  cat >network.xconfig <<END
input dim=2 name=input
batchnorm-component name=scaled
relu-batchnorm-layer name=tdnn1 dim=32 input=Append(-6,-3,0,3,6)
output-layer name=output include-log-softmax=false dim=6
END
  nnet3-xconfig-to-configs --xconfig-file=network.xconfig --config-dir=model/configs
  train=("$ROOT/steps/nnet3/chain/train.sh" --feat-dir "my data" --dir model --trainer.num-epochs 2
    --chain.leaky-hmm-coefficient 0.1 --trainer.num-chunk-per-minibatch 4 --trainer.optimization.num-jobs-final 1
    --trainer.optimization.initial-effective-lrate 0.01 --trainer.optimization.final-effective-lrate 0.003
    --feat.cmvn-opts --norm-means=false)
}

# The held-out objective is far above that of the first model, which knows nothing.
has_learnt() {
  local first last
  first=$(nnet3-chain-compute-prob model/{0.mdl,den.fst} ark:model/egs/valid_diagnostic.cegs 2>&1 |
    sed -n "s/.*log-probability for 'output' is \([^ ]*\).*/\1/p")
  last=$(sed -n "s/.*log-probability for 'output' is \([^ ]*\).*/\1/p" model/log/compute_prob_valid.final.log)
  echo "from $first to $last"
  awk -v first="$first" -v last="$last" 'BEGIN { exit !(first < -0.1 && last > first / 2) }'
}

@test "a flat start learns, from examples that do not depend on the jobs" {
  mkdir dict
  echo p1 | tee dict/optional_silence.txt >dict/silence_phones.txt
  printf 'p2\np3\n' >dict/nonsilence_phones.txt
  printf '%s p%s\n' 1 1 2 2 3 3 >dict/lexicon.txt
  prepare_lang.sh --position-dependent-phones false --sil-prob 0 dict 1 tmp lang
  cp "my data/topo" lang/topo
  cp "my data/phones" "my data/text"
  awk '{ print $1, $1 }' "my data/text" | tee "my data/utt2spk" >"my data/spk2utt"
  for nj in 1 3; do "$ROOT/steps/nnet3/chain/prepare_flat_start.sh" --nj $nj "my data" lang "tree $nj"; done

  run ! "${train[@]}" --flat-start true --tree-dir "my data"
  [[ $output == *prepare_flat_start.sh* ]]
  "${train[@]}" --flat-start true --tree-dir "tree 1" --egs.nj 1 --exit-stage 0
  mv model/egs first && rm model/{settings,progress}
  "${train[@]}" --flat-start true --tree-dir "tree 3" --egs.nj 2 --cleanup.remove-egs false
  cmp {first,model/egs}/cegs.1.ark
  has_learnt

  for least_and_pdfs in '0 14' '1000 6'; do
    "$ROOT/steps/nnet3/chain/prepare_flat_start.sh" --type biphone --min-biphone-count "${least_and_pdfs% *}" \
      "my data" lang biphones
    tree-info biphones/tree | grep -x "num-pdfs ${least_and_pdfs#* }"
  done
}

@test "unconstrained examples train" {
  cp "my data/0.trans_mdl" "my data/final.mdl"
  echo 1 >"my data/num_jobs"
  gzip <"my data/lattices" >"my data/lat.1.gz"
  lattice-best-path "ark:my data/lattices" ark:/dev/null ark:- | gzip >"my data/ali.1.gz"
  "${train[@]}" --tree-dir "my data" --lat-dir "my data" --egs.chunk-width 45,30 --egs.opts '--constrained false'
  nnet3-chain-copy-egs ark:model/egs/valid_diagnostic.cegs ark,t:examples
  grep -q '<End2End> T' examples
  has_learnt
}
