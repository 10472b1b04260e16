#!/usr/bin/env bats
# jebena score.
load ../support/common

# Twenty clips of four words each. a.tsv has one word wrong in each of 12, and b.tsv in one of those.
setup() {
  enter_test_folder
  mkdir clips
  printf '\xef\xbb\xbfFile;Text\r\n' >reference.csv
  for n in {10..29}; do
    : >"clips/c $n.wav"
    printf 'clips/c %s.wav;"Één, twee; drie %s!"\r\n' "$n" "$n" >>reference.csv
    printf 'clips/c %s.wav\téén %s drie %s\n' "$n" "$( ((n < 22)) && echo twe || echo twee)" "$n" >>a.tsv
    printf '%s\téén %s drie %s\n' "$PWD/clips/c $n.wav" "$( ((n < 11)) && echo twe || echo twee)" "$n" >>b.tsv
  done
}

wer() { jebena score "$@" | sed -n 's/^%WER \(.*\]\).*/\1/p'; }

@test "rates on the spoken form, with intervals, and whether two systems differ" {
  run -0 jebena score reference.csv a.tsv b.tsv
  [[ ${lines[1]} == '%WER 15.00 [ 12 / 80, 0 ins, 0 del, 12 sub ] 95% interval '* && ${lines[2]} == '%CER 3.75 [ 12 / 320'* ]]
  # 20 draws of 0 or 25% have a deviation of 25 * sqrt(0.6 * 0.4 / 20).
  near "${lines[1]##* }" 20.37 0.3
  [[ ${lines[-1]} == 'b.tsv is better by 13.75 points of WER, which is more than chance (p = '* ]]
  # Eleven coins fall alike twice in 2,048 times.
  near "$(tr -dc '0-9.' <<<"${lines[-1]#*p =}" | sed 's/\.$//')" 0.001 0.0008
  sed 's/twe /twee /' b.tsv >c.tsv
  [[ $(jebena score reference.csv b.tsv c.tsv | tail -n 1) == *'may be chance (p = 1)'* ]]
  [[ $(wer --spoken-form false reference.csv c.tsv) == 75.00* ]]
}

@test "every form of the same transcripts gets the same score" {
  awk -F '\t' '{ printf "{\"version\":1,\"file\":\"%s\",\"text\":\"%s\",\"words\":[]}\n", $1, $2 }' a.tsv >a.json
  sed 's|clips/c |c_|; s/\.wav//' a.tsv | tac >ids
  awk '{ for (i = NF; i > 1; i--) print $1, 1, i, 0.5, $i, 0.9 }' ids >a.ctm
  iconv -f UTF-8 -t utf-16 <a.tsv >wide.txt
  import-data-dir reference.csv data
  for pair in reference.csv:{a.json,ids,a.ctm,wide.txt} data:{a.tsv,ids} data/text:ids; do
    echo "$pair"
    [[ $(wer "${pair%:*}" "${pair#*:}") == '15.00 [ 12 / 80, 0 ins, 0 del, 12 sub ]' ]]
  done
}

@test "plain text, subtitles, and the segments of one recording" {
  printf 'Hello, world.\nGood day\n' >said.txt
  echo 'yellow world good day' >heard.txt
  printf '1\n00:00:00,000 --> 00:00:01,000\nyellow world\n\n2\n00:00:02,000 --> 00:00:03,000\ngood day\n' >heard.srt
  printf 'file,start,end,text\nclips/c 10.wav,12,13,Good day\nclips/c 10.wav,2,3,"Hello, world."\n' >segments.csv
  printf 'clips/c 10.wav\tyellow world good day\n' >whole.tsv
  for pair in said.txt:heard.{txt,srt} segments.csv:{whole.tsv,heard.txt}; do
    [[ $(wer "${pair%:*}" "${pair#*:}") == '25.00 [ 1 / 4, 0 ins, 0 del, 1 sub ]' ]]
  done
  [[ $(jebena score said.txt heard.txt) == *'need 10 utterances'* ]]
}

@test "a missing hypothesis counts as deleted, and lists that share nothing are refused" {
  head -n 19 b.tsv >short.tsv
  printf 'other.wav\tword\n' | tee other.tsv >>short.tsv
  run -0 jebena score reference.csv short.tsv
  [[ $output == *'count as deleted (1)'*'c 29.wav'*'not scored (1)'*'5 / 80, 0 ins, 4 del, 1 sub'* ]]
  echo 'just words' >words.txt
  for file in other.tsv words.txt; do
    run -1 jebena score reference.csv $file
    [[ $output == *'nothing pairs'* ]]
  done
}
