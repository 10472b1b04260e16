#!/usr/bin/env bats
# The GMM steps in a row, on made-up speech whose every phone is a cloud of points in a known place.

load ../support/common

STEPS=$ROOT/steps
QUICK=(--num-iters 6 --max-iter-inc 3 --realign-iters "1 2 3 5")

# make_data FOLDER SEED: 30 utterances of four words.
make_data() {
  mkdir -p "$1"
  awk -v seed="$2" -v folder="$1" '
    function say(phone, frames,   place) {
      place = index("-abc", phone)
      for (frames = 6 + int(5 * rand()); frames > 0; frames--) print 4 * (place % 2) + rand(), 4 * (place > 2) + rand()
    }
    BEGIN {
      srand(seed); split("ab ca bc", words)
      for (u = 10; u < 40; u++) {
        text = "u" u; print text, "["; say("-")
        for (w = 0; w < 4; w++) {
          word = words[1 + int(3 * rand())]; text = text " " word
          say(substr(word, 1, 1)); say(substr(word, 2, 1)); say("-")
        }
        print "]"; print text >(folder "/text"); print "u" u, "speaker" >(folder "/utt2spk")
      }
    }' | copy-feats ark:- "ark,scp:$1/feats.ark,$1/feats.scp"
  "$STEPS/compute_cmvn_stats.sh" "$1"
}

setup_file() {
  export WORK="$BATS_FILE_TMPDIR/a café"
  mkdir -p "$WORK/dict"
  printf '%s\n' "<UNK> SIL" "ab a b" "ca c a" "bc b c" >"$WORK/dict/lexicon.txt"
  printf '%s\n' a b c >"$WORK/dict/nonsilence_phones.txt"
  echo SIL | tee "$WORK/dict/silence_phones.txt" >"$WORK/dict/optional_silence.txt"
  prepare_lang.sh "$WORK/dict" "<UNK>" "$WORK/tmp" "$WORK/lang"
  make_data "$WORK/train" 1
  make_data "$WORK/test" 2
  train "$WORK/one" 1
}

# train FOLDER JOBS
train() {
  local data=("$WORK/train" "$WORK/lang")
  "$STEPS/train_mono.sh" --nj "$2" "${QUICK[@]}" --totgauss 30 --boost-silence 1.25 "${data[@]}" "$1/mono"
  "$STEPS/align_si.sh" --nj "$2" "${data[@]}" "$1/mono" "$1/ali"
  "$STEPS/train_deltas.sh" "${QUICK[@]}" 20 40 "${data[@]}" "$1/ali" "$1/tri"
}

@test "the number of jobs changes no byte of a model" {
  train three 3
  cmp three/mono/final.mdl "$WORK/one/mono/final.mdl"
  cmp three/tri/final.mdl "$WORK/one/tri/final.mdl"
}

@test "a training that goes on from a pass ends with the same model" {
  local data=("$WORK/train" "$WORK/lang" "$WORK/one/ali" tri)
  "$STEPS/train_deltas.sh" "${QUICK[@]}" --num-iters 4 20 40 "${data[@]}"
  mv tri/final.mdl tri/4.mdl
  "$STEPS/train_deltas.sh" "${QUICK[@]}" --stage 4 20 40 "${data[@]}"
  cmp tri/final.mdl "$WORK/one/tri/final.mdl"
}

@test "the triphones recognise new utterances" {
  printf '%s\n' "\\data\\" "ngram 1=5" '\1-grams:' "-99 <s>" "-0.6 "{"</s>",ab,bc,ca} "\\end\\" >lm.arpa
  format_lm.sh "$WORK/lang" lm.arpa "$WORK/dict/lexicon.txt" lang_test
  mkgraph.sh lang_test "$WORK/one/tri" graph
  "$STEPS/decode.sh" --nj 2 --model "$WORK/one/tri/final.mdl" graph "$WORK/test" decode
  grep -q '^%WER 0.00 \[ 0 / 120,' decode/wer_*
}

@test "lattices and the chain tree keep the phones of the transcripts" {
  cp -r "$WORK/lang" lang_chain
  chain-gen-topo "$(<lang_chain/phones/nonsilence.csl)" "$(<lang_chain/phones/silence.csl)" \
    >lang_chain/topo
  "$STEPS/align_lats.sh" --nj 1 "$WORK/train" "$WORK/lang" "$WORK/one/tri" lats
  lattice-best-path --acoustic-scale=0.1 "ark:gunzip -c lats/lat.1.gz |" ark,t:- |
    int2sym.pl -f 2- "$WORK/lang/words.txt" | diff -b - "$WORK/train/text"
  "$STEPS/nnet3/chain/build_tree.sh" --frame-subsampling-factor 3 \
    --context-opts "--context-width=2 --central-position=1" 16 "$WORK/train" lang_chain lats tree
  [[ $(tree-info tree/tree) == *"context-width 2"* ]]
  phones() { ali-to-phones "$1/final.mdl" "ark:gunzip -c $1/ali.1.gz |" ark,t:"$1.txt"; }
  phones lats
  phones tree
  diff lats.txt tree.txt
}

@test "a step fails when many transcripts do not fit their audio" {
  cp -r "$WORK/train" data
  awk 'NR <= 10 { for (i = 0; i < 30; i++) $0 = $0 " ab" } 1' "$WORK/train/text" >data/text
  run -1 "$STEPS/align_si.sh" --nj 1 data "$WORK/lang" "$WORK/one/tri" ali
  [[ $output == *"could align only 20 of 30 utterances"* ]]
}

@test "a model with a feature transform gets spliced and transformed features" {
  local data=("$WORK/train" "$WORK/lang")
  "$STEPS/train_mono.sh" --nj 1 --num-iters 2 --totgauss 30 --delta-opts --delta-order=0 "${data[@]}" mono
  "$STEPS/align_si.sh" --nj 1 "${data[@]}" mono plain
  rm mono/delta_opts
  echo "--left-context=1 --right-context=1" >mono/splice_opts
  printf '%s\n' "[ 0 0 1 0 0 0" "0 0 0 1 0 0 ]" >mono/final.mat
  "$STEPS/align_si.sh" --nj 1 "${data[@]}" mono spliced
  cmp plain/ali.1.gz spliced/ali.1.gz
}

# Writes the folder data: the training set as three speakers who take turns, each mixing the features in their own way.
make_speakers() {
  mkdir data
  cp "$WORK/train/text" data
  awk '{ print $1, "s" NR % 3 }' data/text >data/utt2spk
  printf '%s\n' "s0 [ 1 0" "0 1 ]" "s1 [ 1.3 0.2" "0 0.8 ]" "s2 [ 0.8 0" "-0.2 1.2 ]" >mixing.ark
  transform-feats --utt2spk=ark:data/utt2spk ark:mixing.ark "scp:$WORK/train/feats.scp" \
    ark,scp:data/feats.ark,data/feats.scp
  feat-to-len scp:data/feats.scp ark,t:data/utt2num_frames
  "$STEPS/compute_cmvn_stats.sh" data
}

# climb FOLDER JOBS TRAIN OPTION...: from the triphones to a speaker-adapted model. TRAIN is a command that runs a step.
climb() {
  local data=(data "$WORK/lang") quick=(--num-iters 4 --max-iter-inc 2 --realign-iters 2 "${@:4}")
  "$STEPS/align_si.sh" --nj "$2" "${data[@]}" "$WORK/one/tri" "$1/ali"
  $3 "$STEPS/train_lda_mllt.sh" "${quick[@]}" --mllt-iters "1 2" --dim 3 --randprune 2.0 \
    --splice-opts "--left-context=1 --right-context=1" 20 40 "${data[@]}" "$1/ali" "$1/lda"
  $3 "$STEPS/train_sat.sh" "${quick[@]}" --fmllr-iters "1 2" 20 40 "${data[@]}" "$1/lda" "$1/sat"
}

make_failing_runner() {
  # shellcheck disable=SC2016
  printf '%s\n' '#!/usr/bin/env bash' '[[ $2 != */acc.2.JOB.log ]] && exec run.pl "$@"' >failing
  chmod +x failing
}

# interrupted STEP ARGUMENT...: the step fails just after pass 2 has learnt its transform, and is then run again.
interrupted() {
  make_failing_runner
  run -1 "$1" --cmd ./failing "${@:2}"
  # It must not write over what it resumes from: a second kill could leave that empty.
  ln -f "${*: -1}/num_jobs" first_num_jobs
  "$@" | grep "going on from pass 2"
  [[ ! ${*: -1}/num_jobs -ef first_num_jobs ]]
}

@test "LDA, MLLT and adaptation give the same bytes for any jobs, cache and interruption, and serve the later steps" {
  make_speakers
  climb "ü 1" 1 command
  climb "ü 2" 2 interrupted --max-cache-mb 0
  for file in lda/final.{mat,mdl} sat/final.{mdl,alimdl}; do cmp "ü "{1,2}/"$file"; done
  cat "ü 2"/sat/trans.{1,2} | cmp - "ü 1/sat/trans.1"

  printf '%s\n' "\\data\\" "ngram 1=5" '\1-grams:' "-99 <s>" "-0.6 "{"</s>",ab,bc,ca} "\\end\\" >lm.arpa
  sat="ü 1/sat"
  "$STEPS/get_prons.sh" data "$WORK/lang" "$sat"
  dict_dir_add_pronprobs.sh "$WORK/dict" "$sat"/{pron,sil,pron_bigram}_counts_nowb.txt dict
  # Every word is followed by silence.
  grep -qx 'ab 1 0.99 .* a b' dict/lexiconp_silprob.txt
  prepare_lang.sh dict "<UNK>" tmp lang
  format_lm.sh lang lm.arpa dict/lexicon.txt lang_test
  mkgraph.sh lang_test "$sat" graph
  run -0 "$STEPS/decode_fmllr.sh" --nj 1 graph data "$sat/decode"
  [[ $output == *"%WER"*"fMLLR adapts 3 of 3 speakers"*"%WER 0.00 [ 0 / 120,"* ]]
  "$STEPS/decode_fmllr.sh" --nj 2 --si-dir "$sat/decode.si" --skip-scoring true graph data "$sat/again"
  cat "$sat"/again/trans.{1,2} | cmp - "$sat/decode/trans.1"
  "$STEPS/decode.sh" --nj 1 --transform-dir "$sat/again" graph data "$sat/given"
  grep -q '^%WER 0.00 \[ 0 / 120,' "$sat"/given/wer_*

  cp -r lang lang_chain
  chain-gen-topo "$(<lang_chain/phones/nonsilence.csl)" "$(<lang_chain/phones/silence.csl)" >lang_chain/topo
  "$STEPS/align_fmllr.sh" --nj 1 data lang "$sat" ali
  "$STEPS/align_fmllr_lats.sh" --nj 1 data lang "$sat" lats
  cmp {ali,lats}/ali.1.gz
  lattice-best-path --acoustic-scale=0.1 "ark:gunzip -c lats/lat.1.gz |" ark,t:- |
    int2sym.pl -f 2- lang/words.txt | diff -b - data/text
  "$STEPS/nnet3/chain/build_tree.sh" --frame-subsampling-factor 3 16 data lang_chain lats tree
  grep -q 'transform-feats --utt2spk' tree/log/acc_tree.1.log
}

@test "an interrupted training starts afresh if its options have changed, or its number of jobs is lost" {
  local data=("$WORK/train" "$WORK/lang" "$WORK/one/ali" tri)
  make_failing_runner
  run -1 "$STEPS/train_deltas.sh" --cmd ./failing --num-iters 3 20 30 "${data[@]}"
  run -0 "$STEPS/train_deltas.sh" --num-iters 3 20 31 "${data[@]}"
  [[ $output != *"going on"* ]]
  run -1 "$STEPS/train_deltas.sh" --cmd ./failing --num-iters 3 20 30 "${data[@]}"
  : >tri/num_jobs
  run -0 "$STEPS/train_deltas.sh" --num-iters 3 20 30 "${data[@]}"
  [[ $output != *"going on"* ]]
}

@test "cleaning keeps right transcripts whole, and leaves out words that are not said and speech that is not written" {
  mkdir data && cp "$WORK"/train/{{feats,cmvn}.scp,utt2spk} data
  feat-to-len scp:data/feats.scp ark,t:- | awk '{ print $1, $2 / 100 }' >data/utt2dur
  awk '{ print $1, $1 ".wav" }' data/utt2spk >data/wav.scp
  awk '$1 == "u10" { $5 = $5 == "ab" ? "bc" : "ab" } $1 == "u11" { $2 = "" } $1 == "u12" { $0 = $0 ($5 == "ab" ? " bc" : " ab") } 1' \
    "$WORK/train/text" >data/text
  "$STEPS/cleanup/clean_and_segment_data.sh" --nj 1 data "$WORK/lang" "$WORK/one/tri" work cleaned
  awk '{ $1 = $1 "-001" } NR == 1 { NF = 4 } NR == 2 { $2 = ""; $0 = $0; $1 = $1 } 1' "$WORK/train/text" | diff - cleaned/text
  [[ $(tail -n +2 cleaned/left_out.tsv | cut -f 1 | xargs) == 'u10 u11 u12' ]]
  # The second begins after the word that its transcript lacks.
  awk '$1 == "u11-001" && $3 > 0.15 { found = 1 } END { exit !found }' cleaned/segments
}
