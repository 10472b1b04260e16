#!/usr/bin/env bats
# steps/nnet3/chain/get_egs.sh on a made-up corpus: 60 recordings in two copies each, under a path with a space.

load ../support/common
load ../support/toy_corpus

setup_file() {
  export HOME_DIR="$BATS_FILE_TMPDIR/my corpus"
  mkdir -p "$HOME_DIR"/{one,three} && cd "$HOME_DIR" || return
  make_toy_corpus
  chain-est-phone-lm ark:phones - | chain-make-den-fst tree 0.trans_mdl - den.fst normalization.fst
  gzip <lattices >one/lat.1.gz
  for n in 1 2 3; do sed -n "$((160 * n - 159)),$((160 * n))p" lattices | gzip >three/lat.$n.gz; done
  echo 1 >one/num_jobs
  echo 3 >three/num_jobs
  cp 0.trans_mdl one/final.mdl
  cp 0.trans_mdl three/final.mdl
}

# get_egs LATTICES OUTPUT OPTION...
get_egs() {
  "$ROOT/steps/nnet3/chain/get_egs.sh" --frames-per-eg 45,30 --frames-per-iter 4000 "${@:3}" "$HOME_DIR" "$HOME_DIR" \
    "$HOME_DIR/$1" "$2"
}

as_text() { cat "$@" | nnet3-chain-copy-egs ark:- ark,t:- 2>/dev/null; }
utterances_in() { as_text "$@" | grep -o 'c[01]-r[0-9]*' | sort -u; }
first_feature() { as_text "$1" | awk 'NR == 3 { print $1 }'; }

@test "the archives do not depend on the jobs, but on the seed" {
  get_egs one "a b" --nj 1
  get_egs three b --nj 2
  [[ $(<b/info/num_archives) == 3 && -f b/log/get_egs.2.log ]]
  diff -r -x log "a b" b
  get_egs three b --nj 2 --srand 1
  run ! cmp -s "a b/cegs.1.ark" b/cegs.1.ark
}

@test "every utterance is trained on, held out with its copy, or reported" {
  run -0 get_egs one egs
  [[ $output == *"1 of 118 utterances gave no example"* ]]
  [[ $(cut -d- -f2 egs/valid_uttlist | uniq -c | awk '{ print $1 }') == 2 ]]
  utterances_in egs/valid_diagnostic.cegs | diff - egs/valid_uttlist
  { utterances_in egs/cegs.*.ark && cat egs/valid_uttlist && echo c0-r07; } | sort |
    diff - <(cut -d' ' -f1 "$HOME_DIR/feats.scp")
  [[ $(cat egs/info/{feat_dim,num_pdfs,frames_per_eg} | xargs) == "2 6 45,30" ]]
}

@test "means are removed for each utterance, unless that is turned off" {
  get_egs one egs
  near "$(first_feature egs/cegs.1.ark)" 0 1
  get_egs one egs --cmvn-opts "--norm-means=false --norm-vars=false"
  near "$(first_feature egs/cegs.1.ark)" 100.5 0.6
  grep -q -e --norm-means=false egs/cmvn_opts
}

@test "losing many utterances fails, and leaves no finished folder" {
  run -1 get_egs one egs --frames-per-eg 90
  [[ $output == *"gave no example"* && ! -e egs/info/num_archives ]]
  run ! get_egs one egs --alignment-subsampling-factor 1
}

@test "merging says what it discards, and fails if that is everything" {
  get_egs one egs
  run -1 nnet3-chain-merge-egs --minibatch-size=512 ark:egs/cegs.1.ark ark:merged
  [[ $output == *--keep-remainder* && ! -e merged ]]
  run -0 nnet3-chain-merge-egs --minibatch-size=512 --keep-remainder ark:egs/cegs.1.ark ark:merged
  [[ $output == *"2 minibatches, discarding 0 "* ]]
}
