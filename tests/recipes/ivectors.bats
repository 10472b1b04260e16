#!/usr/bin/env bats
# The i-vector steps, and training and decoding with i-vectors, on a made-up corpus.

load ../support/common
load ../support/toy_corpus

# make_ivectors FOLDER JOBS
make_ivectors() {
  local steps=$ROOT/steps/online/nnet2
  "$steps/get_pca_transform.sh" --dim 3 --splice-opts "--left-context=1 --right-context=1" "$DATA" "$1/pca"
  "$steps/train_diag_ubm.sh" --nj "$2" --num-iters 2 --num-gselect 3 --num-frames 9000 "$DATA" 4 "$1/pca" "$1/ubm"
  "$steps/train_ivector_extractor.sh" --nj "$2" --utts-per-part 70 --ivector-dim 3 --num-iters 3 "$DATA" "$1/ubm" "$1/extractor"
  "$steps/extract_ivectors_online.sh" --nj "$2" "$DATA" "$1/extractor" "$1/ivectors"
}

setup_file() {
  export CORPUS="$BATS_FILE_TMPDIR/my corpus" DATA="$BATS_FILE_TMPDIR/my data" MADE="$BATS_FILE_TMPDIR/made here"
  mkdir "$CORPUS" && cd "$CORPUS" || return
  make_toy_corpus
  cp 0.trans_mdl final.mdl
  echo 1 >num_jobs
  gzip <lattices >lat.1.gz
  lattice-best-path ark:lattices ark:/dev/null "ark:| gzip >ali.1.gz"
  awk '{ print $1, substr($1, 1, 2) }' feats.scp >utt2spk
  "$ROOT/utils/data/modify_speaker_info.sh" --utts-per-spk-max 4 . "$DATA"
  JEBENA_NUM_THREADS=1 make_ivectors "$MADE" 1 >"$MADE.out"
}

@test "speakers are cut into smaller ones, whose names stay in order" {
  [[ $(sed -n '1p; 15p' "$DATA/spk2utt") == $'c0-01 c0-r00 c0-r01 c0-r02 c0-r03\nc0-15 c0-r56 c0-r57 c0-r58 c0-r59' ]]
  cp -r "$DATA" timed
  awk '{ print $1, 0.7 }' timed/utt2spk >timed/utt2dur
  "$ROOT/utils/data/modify_speaker_info.sh" --seconds-per-spk-max 4.5 --respect-speaker-info false timed out
  [[ $(tail -n 1 out/spk2utt) == 'speaker-18 c1-r59' ]]
  run -1 "$ROOT/utils/data/modify_speaker_info.sh" timed other
}

@test "training raises the objective, and neither jobs nor threads change a byte" {
  awk '/iteration . of 3/ { value[++n] = $(NF - 2) } END { exit !(n == 3 && value[1] < value[2] && value[2] <= value[3]) }' "$MADE.out"
  JEBENA_NUM_THREADS=3 make_ivectors again 3
  for file in pca/final.mat ubm/final.dubm extractor/final.ie ivectors/final.ie.id; do cmp "again/$file" "$MADE/$file"; done
  cmp <(copy-feats scp:again/ivectors/ivector_online.scp ark:-) <(copy-feats "scp:$MADE/ivectors/ivector_online.scp" ark:-)
}

@test "a network trains with i-vectors, and refuses none, or those of another extractor" {
  mkdir -p exp/configs graph
  cat >xconfig <<'EOF'
input dim=3 name=ivector
input dim=2 name=input
fixed-affine-layer name=lda input=Append(-1,0,1,ReplaceIndex(ivector,t,0)) affine-transform-file=exp/configs/lda.mat
relu-batchnorm-layer name=tdnn1 dim=16
output-layer name=output include-log-softmax=false dim=6
EOF
  nnet3-xconfig-to-configs --xconfig-file=xconfig --config-dir=exp/configs
  train=("$ROOT/steps/nnet3/chain/train.sh" --feat-dir "$DATA" --tree-dir "$CORPUS" --lat-dir "$CORPUS" --dir exp
    --egs.chunk-width "45,30" --trainer.num-chunk-per-minibatch 16 --trainer.num-epochs 1
    --trainer.optimization.num-jobs-final 1 --trainer.optimization.initial-effective-lrate 0.02)
  run -1 "${train[@]}"
  [[ $output == *'takes i-vectors of dimension 3, but the examples have 0'* ]]
  "${train[@]}" --feat.online-ivector-dir "$MADE/ivectors"
  [[ $(nnet3-am-info exp/final.mdl) == *'ivector-dim: 3'* ]]

  printf '<eps> 0\nword 1\n' >graph/words.txt
  awk 'BEGIN { for (id = 1; id <= 6; id++) print 0, 0, id, (id == 2); print 0 }' | fstcompile >graph/HCLG.fst
  decode=("$ROOT/steps/nnet3/decode.sh" --nj 1 --skip-scoring true)
  run -0 "${decode[@]}" --online-ivector-dir "$MADE/ivectors" graph "$DATA" exp/decode
  [[ $output == *'decoded 120 of 120'* ]]
  run -1 "${decode[@]}" graph "$DATA" exp/decode
  [[ $output == *'give --online-ivector-dir'* ]]

  "$ROOT/steps/online/nnet2/train_ivector_extractor.sh" --ivector-dim 3 --num-iters 1 "$DATA" "$MADE/ubm" other
  "$ROOT/steps/online/nnet2/extract_ivectors_online.sh" --nj 1 "$DATA" other other/ivectors
  run -1 "${decode[@]}" --online-ivector-dir other/ivectors graph "$DATA" exp/decode
  [[ $output == *'come from another extractor'* ]]
  run -1 "${train[@]}" --feat.online-ivector-dir other/ivectors
  [[ $output == *'other settings'*ivectors* ]]
}
