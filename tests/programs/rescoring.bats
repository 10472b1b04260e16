# The steps that follow a decoding: rescoring, word times, and scores that sclite agrees with.

load ../support/common

# decode LANG DECODE_DIR: the fixture's utterances.
decode() {
  mkdir -p "$2"
  mkgraph.sh --self-loop-scale 1.0 "$1" model "$1/graph"
  latgen-faster-mapped --acoustic-scale=1 --beam=40 --lattice-beam=20 model/final.mdl "$1/graph/HCLG.fst" \
    "ark:$FIXTURES/chain/output.ark" ark:- | lattice-scale --acoustic-scale=10 ark:- "ark:| gzip >'$2/lat.1.gz'"
  echo 1 >"$2/num_jobs"
}

prepare() {
  need_shared
  PATH=$ROOT/steps:$PATH
  mkdir data model
  cp "$FIXTURES/text" data
  cp "$FIXTURES/chain/tree" model
  cp "$FIXTURES/chain/0.trans_mdl" model/final.mdl
  echo 3 >model/frame_subsampling_factor
  prepare_lang.sh "$FIXTURES/dict" '<UNK>' tmp lang
  sed 's/<\/*s>//g; s/(.*//' "$SHARED/corpora/an4/etc/an4_train.transcription" >sentences
  estimate-ngram --order=3 sentences full.arpa
  prune-arpa --threshold=1e-3 full.arpa small.arpa.gz
  format_lm.sh lang small.arpa.gz unused small
  decode small "model/first pass"
}

best() {
  lattice-1best --acoustic-scale=0.1 "ark:gunzip -c 'model/$1/lat.1.gz' |" ark:- | nbest-to-linear ark:- '' ark,t:- "ark,t:$1.cost"
  cat "$1.cost"
}

@test "rescoring the lattices of a pruned model gives the best paths of the full one" {
  prepare
  format_lm.sh lang full.arpa unused full
  decode full model/direct
  lmrescore.sh small full data "model/first pass" model/fst
  build_const_arpa_lm.sh full.arpa lang "full packed"
  lmrescore_const_arpa.sh small "full packed" data "model/first pass" model/packed
  texts_near <(best fst) <(best direct) 0.02
  texts_near <(best packed) <(best direct) 0.02
  run ! texts_near <(best "first pass") <(best direct) 0.5
  grep -q '^%WER' model/packed/scoring_kaldi/best_wer

  echo 'EXTRA 999' >>full/words.txt
  run ! lmrescore.sh small full data "model/first pass" model/bad
  [[ $output == *"number their words differently"* ]]
}

@test "get_ctm.sh places words in their recordings" {
  prepare
  get_ctm.sh --min-lmwt 10 --max-lmwt 11 data small/graph "model/first pass"
  [[ $(head -n 1 "model/first pass/score_11/data.ctm") == 'fash-an251-b 1 0.30 0.48 YES' ]]
  awk '{ print $1, "tape", 100 - 10 * NR, 109 - 10 * NR }' data/text >data/segments
  echo 'tape file B' >data/reco2file_and_channel
  get_ctm.sh --confidence true --min-lmwt 10 --max-lmwt 10 data small "model/first pass"
  texts_near <(tail -n 1 "model/first pass/score_10/data.ctm") <(echo file B 90.3 0.48 YES 1) 0.02
}

@test "scores agree with sclite's" {
  need_program sctk sctk
  awk 'BEGIN { srand(1); for (u = 100; u < 400; u++) { said = heard = "s-u" u
    for (n = 0; n < 15; n++) { word = " w" int(1000 * rand()); said = said word; r = rand()
      heard = heard (r < 0.03 ? "" : r < 0.1 ? " wrong" : r < 0.13 ? word " extra" : word) }
    print said >"ref"; print heard >"hyp" } }'
  for name in ref hyp; do awk '{ key = $1; $1 = ""; print $0 " (" key ")" }' $name >$name.trn; done
  read -r words errors wrong < <(sctk sclite -r ref.trn trn -h hyp.trn trn -i rm -o rsum stdout | tr -d '|' |
    awk '$1 == "Sum" { print $3, $8, $9 }')
  [[ $(compute-wer ark:ref ark:hyp) == "%WER "*" [ $errors / $words, "*"%SER "*" [ $wrong / 300 ]"* ]]
}
