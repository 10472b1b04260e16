#!/usr/bin/env bats
# egs/custom, on a made-up language of tones and with a very short training.
# shellcheck disable=SC2016
load ../support/common
load ../support/toy_librispeech

@test "a spreadsheet of 53 recordings gives a model, its scores and the wrong transcript, in any folder" {
  make_toy_librispeech train test
  corpus='my "córpus", $x (JOB)' work='it'\''s $HOME, & (2)'
  mv LibriSpeech "$corpus"
  # One of its letters is two characters, and the text has capitals and punctuation.
  for file in "$corpus"/*/*/*/*.{flac,ogg}; do
    id=${file##*/} id=${id%.*}
    echo "${id%%-*};${file#*/};$(grep -h "^$id " "${file%/*}"/*.txt | cut -d ' ' -f 2- | sed 's/E/Ɛ\xcc\x81/g; s/ /, /')."
  done | sed -e '1i Speaker;File;Sentence' -e 's/$/\r/' >"$corpus/all.csv"
  sed -i '/3-7-0015/ s/[^;]*$/MICH MICH BAD/' "$corpus/all.csv"
  recipe=("$ROOT/egs/custom/run.sh" --corpus "$corpus/all.csv" --work "$work" --nj 1 --trainer.num-epochs 4 --trainer.frames-per-iter 20000)

  run -0 "${recipe[@]}"
  [[ $output == *'1 whole speakers'*'0 by speaker'*'minutes of speech is too little'* ]]
  grep -qx $'chɛ\xcc\x81f c h ɛ\xcc\x81 f' "$work/data/local/dict/lexicon.txt"
  [[ $(sed -n 2p "$work/exp/worst_transcripts.tsv") == 3-7-0015$'\t'*'all.csv, line '* ]]
  mapfile -t results < <(grep chain "$work/RESULTS")
  [[ ${results[0]} == %CER* && ${results[1]} == %WER* ]]
  near "$(cut -d ' ' -f 2 <<<"${results[1]}")" 0 25

  # The weights come from utterances that nothing was trained on, and the bundle gets the score that was printed.
  [[ -s $work/data/tune/text && -z $(cut -d ' ' -f 1 "$work"/data/{train,tune,test}/text | sort | uniq -d) ]]
  scores=("$work"/exp/chain/tdnnf/decode_test/wer_*)
  [[ ${#scores[@]} == 1 && $(cat "$work"/exp/chain/tdnnf/decode_tune_*/scoring_kaldi/best_wer) == *"/${scores[0]##*/}"* ]]
  grep -qx -- --decode-mbr=true "$work/exp/bundle/conf/search.conf"
  mapfile -t clips < <(cut -d ' ' -f 2- "$work/data/test/wav.scp")
  jebena transcribe "$work/exp/bundle" "${clips[@]}" >heard
  near "$(jebena score "$work/data/test" heard | awk '$1 == "%WER" { print $2 }')" "$(cut -d ' ' -f 2 <<<"${results[1]}")" 2
  sox -R -r 16000 -n -b 16 room.wav synth 20 pinknoise vol 0.01
  [[ -z $(jebena transcribe "$work/exp/bundle" room.wav) ]]

  # The bundle alone can align, learn a word, and listen for a phrase.
  read -r _ said <"$work/data/test/text"
  echo "${said^}!" >said.txt
  [[ $(jebena align --format text "$work/exp/bundle" "${clips[0]}" said.txt) == "$(<said.txt)" ]]
  read -r first _ <<<"$said"
  printf 'Zork\t%s\n' "$(awk -v word="$first" '$1 == word { $1 = ""; print; exit }' "$work/data/local/dict/lexicon.txt")" >names
  jebena adapt --words names --boost 1000 "$work/exp/bundle" named
  [[ $(jebena transcribe named "${clips[0]}") == zork* ]]
  for _ in {1..20}; do echo "$said"; done >subject.txt
  jebena adapt --text subject.txt "$work/exp/bundle" expectant
  jebena adapt --phrases said.txt expectant narrow
  [[ $(jebena transcribe expectant "${clips[0]}") == "$said" && $(jebena transcribe narrow "${clips[0]}") == "$said" ]]
  # The second clip has the phrase's own words in another order, and must not be taken for it.
  [[ $(jebena transcribe narrow "${clips[@]:1}" | grep -c $'\t$') == 11 ]]
  echo 'room 101' >names
  run -1 jebena adapt --words names "$work/exp/bundle" numbered
  [[ $output == *'names, line 1'*'as it is spoken'* && ! -e numbered ]]

  # It follows a stream, and comes back whole from Vosk's layouts.
  near "$("$JEBENA_BIN/../tests/stream-probe" "$work/exp/bundle" "${clips[@]:0:2}")" 0 0.0001
  jebena transcribe "$work/exp/bundle" "${clips[0]}" >whole
  sox "${clips[0]}" -t wav - | jebena transcribe --live --pause 10 "$work/exp/bundle" - | diff - whole
  # A pause ends an utterance. The language model then begins anew, so a doubtful word may fall otherwise.
  sox -R -r 16000 -n -b 16 pause.wav synth 2 whitenoise vol 0.01
  sox "${clips[0]}" pause.wav "${clips[0]}" -t wav - | jebena transcribe --live "$work/exp/bundle" - >live
  [[ $(cut -d ' ' -f 1 live | xargs) == "$first $first" ]]
  jebena export "$work/exp/chain/tdnnf" in_two --format vosk && jebena export "$work/exp/chain/tdnnf" in_one --format vosk --whole-graph
  mkdir old && cp in_two/{am/*,conf/mfcc.conf,graph/*.*,graph/phones/*} old
  for folder in in_two in_one old; do
    jebena import $folder imported
    jebena transcribe imported "${clips[0]}" | diff - whole
  done
  rm old/Gr.fst && run -1 jebena import old imported
  [[ $output == *'Gr.fst is missing'* ]]

  # Another speaker, whose words it lacks, one of them with a letter that it has never heard.
  TOY_WORDS+=(MAD JAB) && toy_chapter new 8 24 flac && echo '8-7-0010 ZAK' >>LibriSpeech/new/8/7/8-7.trans.txt
  sed -i '1d; s/E/Ɛ\xcc\x81/g' LibriSpeech/new/8/7/8-7.trans.txt
  run -1 "$ROOT/egs/custom/run.sh" --corpus LibriSpeech/new --work more --from "$corpus"
  [[ $output == *'not the work folder of a finished run'* ]]
  further=("$ROOT/egs/custom/run.sh" --corpus LibriSpeech/new --work more --nj 1 --from "$work/exp" --trainer.num-epochs 1)
  run -0 "${further[@]}"
  [[ $output == *'1 words have sounds that the model lacks'*zak* && $("${further[@]}" | grep '^== ' | grep -vc 'up to date') == 1 ]]
  awk '$1 == "%WER" { rate[++n] = $2 } END { exit !(n == 2 && rate[2] < rate[1]) }' more/RESULTS

  [[ $("${recipe[@]}" | grep '^== ' | grep -vc 'up to date') == 1 ]]
  sed -i '/3-7-0015/ s/MICH MICH/KIM/' "$corpus/all.csv"
  "${recipe[@]}" --stop-stage 2
  grep -q '^kim ' "$work/data/lang/words.txt"

  run -1 "${recipe[@]}" --lexicon lexicon.txt
  [[ $output == *'not in the lexicon'* ]]
  "${recipe[@]}" --corpus "$corpus/train" --test "$corpus/test" --lm 2.arpa --stop-stage 3
  [[ $(cat "$work"/data/{train,test}/spk2utt | cut -d ' ' -f 1 | xargs) == '1 2 3 4 5' && -f $work/data/lang_test/G.fst ]]
}

@test "word pieces write a word that the training text lacks, in every output; more text adds its words" {
  # With many rare words, the network learns letters and the language model expects new words.
  TOY_WORDS=({B,CH,D,F,G,J,K,L,M}{A,E,I}{B,D,G,L,M,N})
  mapfile -t TOY_WORDS < <(printf '%s\n' "${TOY_WORDS[@]}" | grep -vxE 'KIL|LAM|CHEN')
  make_toy_librispeech train test
  TOY_WORDS=(KIL LAM CHEN)
  toy_chapter test 6 6 flac
  recipe=("$ROOT/egs/custom/run.sh" --corpus LibriSpeech/train --test LibriSpeech/test --work work --nj 1
    --trainer.num-epochs 2 --trainer.frames-per-iter 20000)
  printf 'The chef, Badken, has 2 jam\nlabs. Dig, gilmich!\r\n\r\nBadchef kenjam. Jambad digken\n' >more.txt
  cut -d ' ' -f 2- LibriSpeech/train/*/*/*.trans.txt | sed 's/$/./' >>more.txt
  run -0 "${recipe[@]}" --units pieces --lm-text more.txt
  [[ $output == *'the transcripts have the weight 0.'* ]]
  run -1 grep -xFf work/data/local/text/words/{tune,more}
  grep -qxFf work/data/local/text/words/{train,more}
  grep -q '^gilmich ' work/data/lang/words.txt
  run -1 grep -q '^the ' work/data/lang/words.txt
  grep -q '^gilmich ' work/data/lang_pieces/words.txt

  decode=work/exp/chain/tdnnf/decode_test
  (cd work && "$ROOT/steps/get_ctm.sh" --min-lmwt 10 --max-lmwt 10 --confidence true data/test exp/chain/tdnnf/graph_pieces "${decode#*/}")
  jebena transcribe --format ctm work/exp/bundle LibriSpeech/test/6/7/*.flac >bundle.ctm
  grep -q $'\xef\xbf\xad' work/exp/bundle/graph/words.txt
  for file in $decode/{scoring_kaldi/best.txt,score_10/test.ctm} bundle.ctm; do
    grep -qwE "kil|lam|chen" "$file"
    run -1 grep -q $'\xef\xbf\xad' "$file"
  done
  # Three or four tones of 0.1 or 0.15 s.
  near "$(awk '$5 ~ /^(kil|lam|chen)$/ { print $4; exit }' bundle.ctm)" 0.45 0.25
  jebena export --format vosk work/exp/chain/tdnnf vosk
  run -1 grep -q $'\xef\xbf\xad' vosk/graph/words.txt

  run -1 "${recipe[@]}" --units pieces --lexicon lexicon.txt
  [[ $output == *'cannot go with --lexicon'* ]]
}

@test "a corpus of one clip gets as far as its lexicon" {
  sox -R -n -r 16000 a.wav synth 1 sine 300
  sox -R -n -r 16000 b.wav synth 1 sine 400
  printf 'path,text\na.wav,<s> good day </s>\n' >train.csv
  printf 'path,text\nb.wav,good day\n' >test.csv
  run -0 "$ROOT/egs/custom/run.sh" --corpus train.csv --test test.csv --work work --stop-stage 3
  [[ $output == *'cannot be held out'* && $(cut -d ' ' -f 1 work/data/local/dict/lexicon.txt | xargs) == '<UNK> day good' ]]
}

@test "a release of Common Voice is taken as it lies" {
  need_shared
  run -0 "$ROOT/egs/custom/run.sh" --corpus "$SHARED/corpora/common-voice-twi" --work work --stop-stage 3
  [[ $output == *'205 utterances'*'19.5 minutes of speech is too little'*'only 13.2 minutes'*'47 recordings'* ]]
  grep -qx 'ɛnyɛ ɛ n y ɛ' work/data/local/dict/lexicon.txt
}
