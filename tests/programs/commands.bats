#!/usr/bin/env bats
# jebena export, transcribe, status, report and doctor, on a letter model of tones. tests/recipes/librispeech.bats
# has a chain model with i-vectors.
load ../support/common
load ../support/tones

setup_file() {
  export WORK="$BATS_FILE_TMPDIR/my wörk" CLIPS=$BATS_FILE_TMPDIR/clips
  tone_corpus "$CLIPS"
  printf '%s\n' 'V -1 1 NFEAT 0' 'C NFEAT 16 3 2 -1' R 'RO 2 0 3 1' 'L 16 NLABEL' >"$CLIPS/net.arch"
  "$ROOT/egs/wav2letter/run.sh" train --work "$WORK" --nj 1 --arch "$CLIPS/net.arch" --surround '|' --transdiag 2 --replabel 1 \
    --train "$CLIPS/train.lst" --valid "$CLIPS/dev.lst" --test "$CLIPS/test.lst" --lm "$CLIPS/lm.arpa" --iter 30 \
    --batchsize 2 --lr 0.1 --lrcrit 0.005 --maxgradnorm 1 --onorm target --sqnorm --linseg 1 >"$BATS_FILE_TMPDIR/output"
  export MODEL=$WORK/exp/wav2letter
}

# refused TEXT ARGUMENT...
refused() {
  run -1 jebena "${@:2}"
  [[ $output == *"$1"* ]]
}

@test "a bundle stands alone, and transcribes other formats and rates" {
  cp -r "$WORK" work && cp "$CLIPS/lm.arpa" .
  jebena export work/exp/wav2letter first --lm lm.arpa
  rm -r work lm.arpa && mv first 'my model'
  sox "$CLIPS/test2.wav" -r 44100 -c 2 'a "b".ogg'
  [[ $(jebena transcribe 'my model' 'a "b".ogg') == 'ab ca' && $(jebena transcribe 'my model' - <"$CLIPS/test1.wav") == 'ba c' ]]
  # Each tone lasts 0.1 s, after a pause as long.
  jebena transcribe 'my model' 'a "b".ogg' --format json | python3 -c '
import json, sys
said = json.load(sys.stdin)
assert said["file"] == "a \"b\".ogg" and abs(said["length"] - 0.7) < 0.01, said
for word, start in zip(said["words"], (0.1, 0.4), strict=True):
    assert start - 0.08 < word["start"] < word["end"] < start + 0.28 and 0.3 < word["confidence"] <= 1, said'
  jebena transcribe --format=ctm 'my model' "$CLIPS"/test[12].wav >heard.ctm
  printf '%s\n' 'test1 1 s 0 0.6 ba c' 'test2 1 s 0 0.7 ab ca' >said.stm
  need_program sctk sctk
  [[ $(sctk sclite -r said.stm stm -h heard.ctm ctm -o rsum stdout | awk '$2 == "Sum" { print $5, $7, $11 }') == '4 4 0' ]]
}

@test "the search is that of the last decoding with a language model" {
  jebena export "$MODEL" model
  cmp model/lm/ngrams "$CLIPS/lm.arpa"
  jebena export "$MODEL" model --word-score -2.5
  grep -qx -- --word-score=-2.5 model/conf/search.conf
  [[ $(echo model*) == model ]]
}

@test "a chain model that Kaldi trained gives Kaldi's words and times" {
  need_shared
  mkdir -p exp/graph/phones
  cp "$FIXTURES/chain/final.mdl" exp && cp "$FIXTURES"/decode/{HCLG.fst,words.txt} exp/graph
  cp "$FIXTURES/lang/phones/word_boundary.int" exp/graph/phones
  echo 3 >exp/frame_subsampling_factor && touch exp/cmvn_opts
  refused --mfcc-config export exp model
  refused 'takes 40 features' export exp model --mfcc-config "$ROOT/egs/an4/conf/mfcc.conf"
  jebena export exp model --mfcc-config "$ROOT/egs/an4/conf/mfcc_hires.conf"
  jebena transcribe model "$FIXTURES"/wav/*.wav --format ctm | cut -d ' ' -f 1-5 >heard
  texts_near heard "$FIXTURES/decode/best.ctm" 0.035
  jebena export exp bytes --int8 --mfcc-config "$ROOT/egs/an4/conf/mfcc_hires.conf"
  (($(stat --format=%s bytes/am/final.mdl) * 2 < $(stat --format=%s model/am/final.mdl)))
  jebena transcribe bytes "$FIXTURES"/wav/*.wav | cmp - <(jebena transcribe model "$FIXTURES"/wav/*.wav)
  refused 'for our own bundles' export exp other --int8 --format vosk
  # The bundle follows the training's normalisation.
  echo --norm-means=false >exp/cmvn_opts
  jebena export exp raw --mfcc-config "$ROOT/egs/an4/conf/mfcc_hires.conf"
  [[ $(jebena transcribe --format ctm raw "$FIXTURES"/wav/*) != "$(jebena transcribe --format ctm model "$FIXTURES"/wav/*)" ]]
}

@test "a long recording keeps its words and their times" {
  jebena export "$MODEL" model
  sox "$CLIPS/test2.wav" long.flac repeat 99
  jebena transcribe model long.flac --format ctm >heard
  near "$(awk '$5 == "ca" && ($3 - 0.3) % 0.7 < 0.2' heard | wc -l)" 100 3
  [[ $(jebena transcribe model long.flac --format srt | tail -n 4) == *'--> 00:01:09,'* ]]
}

@test "a bad file is named, and the others are still transcribed" {
  jebena export "$MODEL" model
  head -c 3000 "$CLIPS/test1.wav" >cut.wav
  run -1 --separate-stderr jebena transcribe model cut.wav absent.wav "$CLIPS/test1.wav" "$CLIPS/lm.arpa"
  # shellcheck disable=SC2154
  [[ $output == "$CLIPS/test1.wav"$'\tba c' && $stderr == *'cut.wav: the audio is cut short'*absent.wav*'not audio'*'3 of the 4'* ]]
  run -1 bash -c "jebena transcribe model '$CLIPS/test1.wav' >/dev/full"
}

@test "what is not a whole bundle is refused, and export destroys nothing" {
  refused 'jebena export' transcribe "$MODEL" "$CLIPS/test1.wav"
  refused 'has no final.mdl' export "$WORK" model
  refused 'only chain' export "$MODEL" model --format vosk
  refused '--graph does not apply' export "$MODEL" model --graph x
  refused 'test.lst' export "$MODEL" model --lm absent/test.lst
  [[ -z $(ls) ]]
  jebena export "$MODEL" model
  echo mine >model/notes
  refused 'would be lost' export "$MODEL" model
  refused 'is not a bundle' export "$MODEL" model/am
  sed -i '1s/2/3/' model/MANIFEST
  refused 'newer Jebena' transcribe model "$CLIPS/test1.wav"
  sed -i '1s/3/2/' model/MANIFEST && rm model/lm/ngrams
  refused 'is missing' transcribe model "$CLIPS/test1.wav"
}

@test "a recipe ends with its report" {
  [[ $(<"$BATS_FILE_TMPDIR/output") == *"$WORK/report.html"*'jebena export'* ]]
  [[ $(jebena status "$WORK") == *'has finished'*'finished after 120 updates'*'%WER'* ]]
  [[ $(grep -o '<polyline' "$WORK/report.html" | wc -l) == 5 && $(<"$WORK/report.html") == *'5: training'* ]]
  run -1 grep -E 'src=|href=|url\(|@import' "$WORK/report.html"
}

@test "markup in a transcript, a log or a name is shown as text" {
  mkdir -p data 'exp/<b>/decode/'{log,scoring_kaldi} && decode='exp/<b>/decode'
  echo 'u<i> say <script>alert(1)</script> &amp;' >data/text
  echo 'u<i> say </div><img' >"$decode/text"
  run.pl log letter-score ark:data/text "ark:$PWD/data/text" && mv log "$decode/log/score.log"
  letter-score ark:data/text "ark:$decode/text" | grep WER >"$decode/scoring_kaldi/best_wer"
  run ! run.pl exp/log/bad.log copy-feats "'ark:<svg/onload=x>'" ark:-
  jebena report . --output - | python3 -c '
import sys, html.parser
class Page(html.parser.HTMLParser):
    text, tags = "", []
    def handle_starttag(self, tag, attributes): self.tags += [tag, *dict(attributes)]
    def handle_data(self, data): self.text += data
page = Page()
page.feed(sys.stdin.read())
assert not {"script", "img", "i", "onload"} & set(page.tags)
assert all(t in page.text for t in ("<script>alert(1)</script>", "&amp;", "</div><img", "u<i>", "exp/<b>", "<svg/onload")), page.text'
}

@test "an LM weight at the edge is pointed out, unless another did as well" {
  mkdir -p decode/scoring_kaldi
  for try in 7:9 8:8 9:7; do echo "%WER ${try#*:}.00 [ ${try#*:} / 100 ]" >"decode/wer_${try%:*}_0.0"; done
  echo "$(<decode/wer_9_0.0) decode/wer_9_0.0" >decode/scoring_kaldi/best_wer
  [[ $(jebena status .) == *'higher --max-lmwt'* ]]
  cp decode/wer_9_0.0 decode/wer_8_0.5
  [[ $(jebena status .) != *edge* ]]
}

@test "status tells running jobs from failed ones and from those that were cut short" {
  refused 'no logs' status .
  mkfifo started go
  run ! run.pl exp/log/bad.log copy-feats ark:absent ark:-
  head -n 3 exp/log/bad.log >exp/log/killed.log
  run.pl exp/log/waits.log echo '>started;' cat go 3>&- &
  cat started
  run -0 jebena status exp
  echo >go && wait $!
  [[ $output == *'Running jobs (1)'*waits.log*'Failed jobs (1)'*bad.log*absent*'cut short (1)'*killed.log* ]]
  [[ $(jebena status exp) == *'Nothing is running'* ]]
}

@test "doctor gives each problem with its mend" {
  run jebena doctor
  [[ $output == *'ok      GPU'*'ok      Disk'*'ok      Scheduler'* && $output =~ [1-9][0-9]*\ GFLOP ]]
  refused 'another --work' doctor absent
  grep -qw avx2 /proc/cpuinfo || skip "the CPU has no AVX2"
  [[ $(env -u OPENBLAS_CORETYPE jebena doctor || true) == *'ok      BLAS'* ]]
  OPENBLAS_CORETYPE=Prescott refused 'export OPENBLAS_CORETYPE=' doctor
}
