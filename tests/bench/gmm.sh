# MFCCs, triphone training and lattice decoding on five hours of LibriSpeech, against Kaldi.
# shellcheck shell=bash disable=SC2154

# A folder of Kaldi's programs for our steps, with ours for the jobs, data folders and other things that it lacks.
mix_programs() {
  local program
  mkdir -p mixed
  for program in "$JEBENA_BIN"/*; do
    if [[ -x $kaldi/bin/${program##*/} ]]; then program=$kaldi/bin/${program##*/}; fi
    ln -sf "$program" mixed
  done
}

# Features, monophone alignments, a grammar and WAV audio. A --work folder keeps them.
prepare_five_hours() {
  local corpus=$shared/corpora/librispeech-5h lm=$shared/corpora/librispeech-5h/en-us-pruned.3gram.arpa.gz
  "$JEBENA_ROOT/egs/mini_librispeech/run.sh" --corpus "$corpus" --lm "$lm" --work . --stop-stage 4
  format_lm.sh data/lang_nosp "$lm" data/local/dict_nosp/lexicon.txt data/lang_test
  align_si.sh --nj 1 --boost-silence 1.25 data/train data/lang_nosp exp/mono exp/mono_ali
  wav-copy scp:data/train/wav.scp ark,scp:audio.ark,audio.scp
}

# compare_with_kaldi NAME TITLE LEAST_SPEED [COLUMN_TITLE]
compare_with_kaldi() {
  heading "$2" "CPU s" "wall s" "peak MB" "${@:4}"
  show "$1.kaldi" Kaldi 1:1 2:1 3:0 ${4:+4:2}
  show "$1.ours" Jebena 1:1 2:1 3:0 ${4:+4:2}
  target "$1: times as fast as Kaldi" "$(ratio "$1".{kaldi,ours} 1)" ">= $3"
}

# programs_of kaldi|ours
programs_of() { if [[ $1 == kaldi ]]; then echo "$PWD/mixed"; else echo "$JEBENA_BIN"; fi; }

compute_mfcc() {
  measure "mfcc.$1" "$(programs_of "$1")/compute-mfcc-feats" --use-energy=false scp:audio.scp ark:mfcc.ark
}

# Kaldi's own script keeps no features between passes.
train_triphones() {
  local cache=()
  if [[ $1 == kaldi ]]; then cache=(--max-cache-mb 0); fi
  rm -rf "exp/tri_$1"
  JEBENA_BIN=$(programs_of "$1") measure "training.$1" train_deltas.sh "${cache[@]}" --boost-silence 1.25 2000 10000 \
    data/train data/lang_nosp exp/mono_ali "exp/tri_$1"
  also "training.$1" "$(sed -n 's/.*pass 34 of 34: log-likelihood \([^ ]*\).*/\1/p' "training.$1.log")"
}

# Both decode our model.
decode_triphones() {
  local dir=exp/tri_ours/decode_$1
  JEBENA_BIN=$(programs_of "$1") measure "decoding.$1" decode.sh --nj 1 --skip-scoring true exp/tri_ours/graph \
    data/dev_clean_small "$dir"
  also "decoding.$1" "$(score.sh data/dev_clean_small exp/tri_ours/graph "$dir" | awk '$1 == "%WER" { print $2 }')"
}

# in_turn FUNCTION
in_turn() {
  local repeat side
  for ((repeat = 0; repeat < repeats; repeat++)); do
    for side in kaldi ours; do "$1" $side; done
  done
}

bench_gmm() {
  need_shared corpora/librispeech-5h
  need_kaldi
  mix_programs
  if [[ ! -f audio.scp ]]; then
    echo "Preparing five hours of speech"
    (
      trap 'die "cannot prepare them; see $PWD/prepare.log" 2>&3' ERR
      prepare_five_hours
    ) 3>&2 &>prepare.log
  fi
  in_turn compute_mfcc
  compare_with_kaldi mfcc "MFCCs, from WAV" 4
  in_turn train_triphones
  compare_with_kaldi training "Triphones, 10,000 Gaussians" 4 likelihood
  mkgraph.sh data/lang_test exp/tri_ours exp/tri_ours/graph &>graph.log || die "$(tail -n 3 graph.log)"
  in_turn decode_triphones
  compare_with_kaldi decoding "Lattices of dev-clean-small" 1.5 WER
  target "decoding: WER less Kaldi's" "$(calculate "$(median decoding.ours 4) - $(median decoding.kaldi 4)")" "<= 0.1"
}
