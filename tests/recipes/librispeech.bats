#!/usr/bin/env bats
# Both LibriSpeech recipes, on two minutes of tones.
load ../support/common
load ../support/http_server
load ../support/toy_librispeech

MINI=$ROOT/egs/mini_librispeech/run.sh
LARGE=$ROOT/egs/librispeech/run.sh

teardown() { stop_server; }

# expect_a_usable_model WORK NETWORK SET: its bundle, with i-vectors, has the words and times of the separate programs.
expect_a_usable_model() {
  local model=exp/chain/$2 data=data/$3_hires
  [[ $(jebena status "$1") == *'has finished'*"$model: finished"* && $(<"$1/report.html") == *'held out'* ]]
  jebena export "$1/$model" bundle --rescore none
  sed -i s/--dither=1/--dither=0/ bundle/conf/features.conf
  cut -d ' ' -f 2- "$1/$data/wav.scp" | (cd "$1" && xargs -d '\n' jebena transcribe ../bundle --format ctm) >ours.ctm
  env -C "$1" compute-mfcc-feats --config="${MINI%/*}/conf/mfcc_hires.conf" --dither=0 "scp:$data/wav.scp" ark:- >features
  # Each file is a speaker of its own, where the recipe's i-vectors went on from one utterance to the next.
  awk '{ print $1, $1 }' "$1/$data/utt2spk" |
    ivector-extract-online2 --config="$1/exp/ivectors/$3/conf/ivector_extractor.conf" ark:- ark:features ark:ivectors
  compute-cmvn-stats ark:features ark:- | apply-cmvn ark:- ark:features ark:- |
    nnet3-latgen-faster --acoustic-scale=1 --frame-subsampling-factor=3 --online-ivectors=ark:ivectors \
      --online-ivector-period=10 "$1/$model"/{final.mdl,graph/HCLG.fst} ark:- ark:lattices
  lattice-1best ark:lattices ark:- |
    lattice-align-words "$1/$model"/{graph/phones/word_boundary.int,final.mdl} ark:- ark:- |
    nbest-to-ctm --frame-shift=0.03 ark:- - | int2sym -f 5 "$1/$model/graph/words.txt" >theirs.ctm
  texts_near <(cut -d ' ' -f 3-5 ours.ctm) <(cut -d ' ' -f 3-5 theirs.ctm) 0.13

  # By default the bundle rescores as the recipe did.
  jebena export "$1/$model" rescoring
  cp bundle/conf/features.conf rescoring/conf
  cut -d ' ' -f 2- "$1/$data/wav.scp" | (cd "$1" && xargs -d '\n' jebena transcribe ../rescoring --format ctm) >rescored.ctm
  [[ -f rescoring/rescore/G.carpa && ! -e bundle/rescore ]]
  lattice-lmrescore --lm-scale=-1 ark:lattices 'fstproject --project_output=true rescoring/rescore/G.fst |' ark:- |
    lattice-lmrescore-const-arpa ark:- rescoring/rescore/G.carpa ark:- | lattice-best-path ark:- ark,t:- |
    int2sym -f 2- "$1/$model/graph/words.txt" >rescored.txt
  [[ $(cut -d ' ' -f 5 rescored.ctm | xargs) == "$(cut -s -d ' ' -f 2- rescored.txt | xargs)" ]]

  run -1 jebena export "$1/$model" vosk --format vosk
  [[ $output == *'Vosk cannot'* && ! -e vosk ]]
  cp -r "$1/$model" "$1/exp/chain/copy"
  echo 0123 >"$1/exp/chain/copy/final.ie.id"
  run -1 jebena export "$1/exp/chain/copy" bundle
  [[ $output == *'is not the extractor'* ]]
}

@test "both recipes list their stages from any folder, with the training at 15" {
  for recipe in "$MINI" "$LARGE"; do
    run -0 "$recipe" --list-stages --work work
    [[ ${lines[15]} == '15  training the network' && ! -e work ]]
  done
}

@test "bad options are refused before any work" {
  mkdir empty
  for bad in '--size huge' '--lm absent' '--iterations 0' '--gmm-passes 1' '--corpus empty'; do
    read -ra words <<<"$bad"
    run -1 "$MINI" --work work --url "file://$PWD/empty" "${words[@]}"
    [[ $output == *"${words[0]}"* && ! -e work/downloads ]]
  done
}

@test "the small recipe downloads its corpus and LMs, learns the tones, and runs only once" {
  make_toy_librispeech train-clean-5 dev-clean-2
  start_server
  mkdir site/{11,31}
  for subset in train-clean-5 dev-clean-2; do tar -czf site/31/$subset.tar.gz LibriSpeech/$subset; done
  gzip <1.arpa >site/11/3-gram.pruned.3e-7.arpa.gz
  gzip <2.arpa >site/11/3-gram.arpa.gz
  cp lexicon.txt site/11/librispeech-lexicon.txt
  (cd site/11 && md5sum -- * && cd ../31 && md5sum -- *) >sums
  recipe=("$MINI" --work 'my wörk' --url "$URL" --nj 2 --gmm-passes 4 --trainer.num-epochs 0.5
    --trainer.frames-per-iter 10000 --trainer.num-chunk-per-minibatch 8)

  # These are not the published files.
  run -1 "${recipe[@]}"
  [[ $output == *'MD5 sum'* && ! -e 'my wörk/downloads/LibriSpeech/dev-clean-2' ]]
  recipe+=(--checksums sums)
  "${recipe[@]}"
  cat 'my wörk/RESULTS'
  [[ $(awk '/^%/ && $2 < 20 { print $NF }' 'my wörk/RESULTS' | xargs) == \
    "exp/tri3/decode_dev_clean_2 exp/chain/small/decode_dev_clean_2 exp/chain/small/decode_dev_clean_2_3-gram" ]]
  [[ $("${recipe[@]}" | grep -c 'up to date') == 19 ]]
  expect_a_usable_model 'my wörk' small dev_clean_2

  rm -r site/requests.log 'my wörk/downloads/LibriSpeech/dev-clean-2'
  "${recipe[@]}" --stop-stage 0
  [[ $(<site/requests.log) == '/31/dev-clean-2.tar.gz 0' ]]
}

@test "the large recipe takes the subsets that it finds, and a trial runs every stage" {
  make_toy_librispeech train-toy test-toy
  toy_chapter train-more 6 5 flac
  run -0 "$LARGE" --corpus . --work work --lm 1.arpa --rescore-lm 2.arpa --lexicon lexicon.txt --nj 1 --gmm-passes 3 \
    --iterations 1 --decode-opts '--beam 8 --lattice-beam 1' --feat.cmvn-opts '' --egs.opts '--online-cmvn true'
  # With i-vectors and online CMVN, a stream still has the whole file's scores.
  jebena export work/exp/chain/tdnn_1b bundle
  cmp bundle/am/global_cmvn.stats work/exp/chain/tdnn_1b/global_cmvn.stats
  grep -q apply-cmvn-online work/exp/chain/tdnn_1b/decode_test_toy/log/decode.1.log
  near "$("$JEBENA_BIN/../tests/stream-probe" bundle LibriSpeech/test-toy/5/7/5-7-0010.flac)" 0 0.0001
  [[ $output == *'iteration 1 of 1: jobs 2'* && $(wc -l <work/data/train/text) == 53 && $output == *'data/train_cleaned has'* ]]
  grep -q '^sp0.9-.*6-7-0011-001 ' work/data/train_sp/text
  [[ $(awk '/^%/ { print $NF }' work/RESULTS | xargs) == \
    "exp/tri4/decode_test_toy exp/chain/tdnn_1b/decode_test_toy exp/chain/tdnn_1b/decode_test_toy_2" ]]
}

@test "--dev holds out whole chapters, and reads no test set" {
  make_toy_librispeech train-toy test-toy
  "$MINI" --corpus LibriSpeech --work work --lm 1.arpa --lexicon lexicon.txt --dev true --stop-stage 1
  [[ $(wc -l <work/data/dev/text) == 12 && $(wc -l <work/data/train/spk2utt) == 3 && ! -e work/data/test_toy ]]
}

# parameters XCONFIG OUTPUTS: in millions.
parameters() {
  sed -e "s/@num_targets@/$2/; s/@configs@/./" "$ROOT/egs/$1.xconfig" >network.xconfig
  nnet3-xconfig-to-configs --xconfig-file=network.xconfig --config-dir=.
  nnet3-init ref.config - | nnet3-info - | awk '$1 == "num-parameters:" { printf "%.1f", $2 / 1e6 }'
}

@test "the networks have the sizes of Kaldi's, given the sizes of its trees" {
  [[ $(parameters librispeech/conf/tdnn_1b 5151) == 17.1 ]]
  [[ $(parameters librispeech/conf/tdnnf_1d 6088) == 20.7 ]]
  [[ $(parameters mini_librispeech/conf/full 2336) == 5.2 ]]
}
