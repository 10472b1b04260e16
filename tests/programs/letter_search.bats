# The programs and steps that decode letter models. The search itself is tested in unit/letter_search.

load ../support/common

LM=$ROOT/tests/data/kenlm

setup() {
  enter_test_folder
  printf '%s\n' ' ' a b c >alphabet.txt
  letter-init --alphabet=alphabet.txt --n-hidden=8 0.mdl
}

# scores_of KEY FRAMES: a text matrix. A frame is one of "|abc_", and a capital is that letter, barely above a blank.
scores_of() {
  awk -v key="$1" -v frames="$2" 'BEGIN { printf "%s [", key
    for (t = 1; t <= length(frames); t++) {
      frame = substr(frames, t, 1); label = index("|abc_", tolower(frame)); printf "\n"
      for (k = 1; k <= 5; k++) printf " %g", k == label ? 9 : k == 5 && frame ~ /[A-Z]/ ? 8.9 : 0
    }
    print " ]" }'
}

# noise_folder FOLDER: five utterances, each of another loudness.
noise_folder() {
  mkdir "$1"
  for u in 1 2 3 4 5; do
    { printf 'RIFF\x24\x7d\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80\x3e\0\0\0\x7d\0\0\2\0\x10\0data\0\x7d\0\0' &&
      LC_ALL=C awk -v u=$u 'BEGIN { srand(u); for (i = 0; i < 32000; i++) printf "%c", 1 + int(rand() * (1 + i / 1000 * u % 40)) }'; } >$u.wav
    echo "u$u $PWD/$u.wav" >>"$1/wav.scp"
    echo "u$u u$u" | tee -a "$1/utt2spk" >>"$1/spk2utt"
  done
}

@test "letter-decode is greedy by itself, and keeps to the words of any kind of model" {
  { scores_of one 'cca_b||_abB_Ba' && echo 'none [ ]' && scores_of two '|bb_b|'; } >scores
  [[ $(letter-decode 0.mdl ark:scores ark,t:- | xargs) == 'one cab abba none two bb' ]]
  scores_of three 'ca_Ab|Cbac' >>scores
  [[ $(letter-decode 0.mdl ark:scores ark,t:- | tail -1 | xargs) == 'three caab cbac' ]]
  gzip -c "$LM/tiny.arpa" >lm.gz
  for lm in lm.gz "$LM"/{probing,trie}.binary; do
    run -0 letter-decode --lm="$lm" 0.mdl ark:scores ark,t:text
    [[ $output == *'16 words, with a word 4-gram model'*'Done 4 utterances' ]]
    [[ $(xargs <text) == 'one cab abba none two bb three cab bac' ]]
  done
}

@test "letter-decode refuses bad options and scores by name, and writes nothing" {
  scores_of one ab >scores
  run -1 letter-decode --lm="$LM/tiny.arpa" --lm-weight=high 0.mdl ark:scores ark,t:text
  [[ $output == *"--lm-weight takes a number, not 'high'"* ]]
  run -1 letter-decode --lm=alphabet.txt 0.mdl ark:scores ark,t:text
  [[ $output == *'alphabet.txt has no line'*'ARPA format'* ]]
  echo 'two [ 1 2 ]' >>scores
  run -1 letter-decode 0.mdl ark:scores ark,t:text
  [[ $output == *'utterance two: there are 2 scores a frame'* && ! -e text ]]
}

@test "letter-score counts a missing hypothesis as deleted, and notices another case" {
  printf 'u1 ab c\nu2 a\n' >reference
  echo 'u1 ab b' >hypothesis
  run -0 --separate-stderr letter-score ark:reference ark:hypothesis
  [[ $output == $'%WER 66.67 [ 2 / 3, 0 ins, 1 del, 1 sub ]\n%CER 40.00 [ 2 / 5, 0 ins, 1 del, 1 sub ]' ]]
  echo 'u1 AB C' >hypothesis
  run -0 letter-score ark:reference ark:hypothesis
  [[ $output == *'1 of 2 utterances have no hypothesis'*'2 of the 3 word errors are only of case'* ]]
}

@test "tune.sh finds the weights that made a text, and decode.sh takes them" {
  noise_folder 'my data'
  steps=$ROOT/steps/letters search=(--lm "$LM/trie.binary" --beam-size 20)
  "$steps/decode.sh" "${search[@]}" --lm-weight 0.5 --word-score 4 0.mdl 'my data' first
  [[ ! -e first/scoring_kaldi && $(wc -w <first/text) -gt 20 ]]
  cp first/text 'my data'
  "$steps/decode.sh" "${search[@]}" 0.mdl 'my data' untuned
  run ! grep -q '%WER 0.00' untuned/scoring_kaldi/best_wer

  "$steps/tune.sh" "${search[@]}" --nj 2 0.mdl 'my data' 'my tuning'
  run -0 "$steps/decode.sh" "${search[@]}" --nj 3 --weights-from 'my tuning' 0.mdl 'my data' 'my second'
  [[ ${lines[-2]} == '%CER 0.00 ['*'] my second' && ${lines[-1]} == '%WER 0.00 ['*'] my second' ]]
  cmp first/text 'my second/text'

  run -0 "$steps/tune.sh" "${search[@]}" --{min,max}-lm-weight=0.5 --min-word-score 0 --max-word-score 2 0.mdl 'my data' edge
  [[ $output == *'--word-score, '*', is at the end of its range; try a higher --max-word-score'* ]]
}

@test "decode.sh says that a language model is in another case" {
  noise_folder data
  tr abc ABC <"$LM/tiny.arpa" | sed 's/dAtA/data/; s/grAm/gram/' >upper.arpa
  run -1 "$ROOT/steps/letters/decode.sh" --lm upper.arpa 0.mdl data decode
  [[ $output == *'cannot spell 16 of the 16 words of upper.arpa'*'in another case'* && ! -e decode/text ]]
}
