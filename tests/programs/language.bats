# Dictionaries, lang folders, symbols and language models.

load ../support/common

make_dict() {
  mkdir -p dict
  echo SIL >dict/silence_phones.txt
  echo SIL >dict/optional_silence.txt
  printf 'a\nb\n' >dict/nonsilence_phones.txt
  printf '<UNK> SIL\nAB a b\nAB a a\nBA b a\nB b\nBEE b\n' >dict/lexicon.txt
}

@test "prepare_lang.sh writes the files that Kaldi's does" {
  need_shared
  prepare_lang.sh "$FIXTURES/dict" '<UNK>' tmp "my lang"
  diff -rb -x '*.fst' "my lang" "$FIXTURES/lang"
}

@test "CMUdict's variants and comments, CRLF, repeats and order change nothing" {
  make_dict
  prepare_lang.sh dict '<UNK>' tmp clean
  printf '\xef\xbb\xbf;;; a comment\r\nBEE\tb\r\nAB  a a # another\r\n\r\nAB(2) a b\r\nB b\r\nB b\r\nBA b a\r\n<UNK> SIL' \
    >dict/lexicon.txt
  prepare_lang.sh dict '<UNK>' tmp messy
  diff -r clean messy
}

@test "a bad dictionary is refused with its line, and nothing is written" {
  make_dict
  run ! prepare_lang.sh dict '<unk>' tmp lang
  [[ $output == *"lacks <unk>"* ]]
  echo 'C a c' >>dict/lexicon.txt
  run ! prepare_lang.sh dict '<UNK>' tmp lang
  [[ $output == *"lexicon.txt, line 7"*"nonsilence_phones.txt"* ]]
  echo 'B b' >dict/lexiconp.txt
  run ! prepare_lang.sh dict '<UNK>' tmp lang
  [[ $output == *"lexiconp.txt, line 1"*probability* ]]
  [[ ! -e lang ]]
}

@test "without word positions, prefixes get disambiguation symbols" {
  make_dict
  prepare_lang.sh dict '<UNK>' tmp lang
  prepare_lang.sh --position-dependent-phones false --sil-prob 0.0 dict '<UNK>' tmp lang
  [[ $(cut -d' ' -f1 lang/phones.txt | xargs) == '<eps> SIL a b #0 #1 #2 #3' ]]
  [[ ! -e lang/phones/word_boundary.int ]]
}

@test "a grammar does not outlive its words" {
  make_dict
  prepare_lang.sh dict '<UNK>' tmp lang
  echo 'AB B' | estimate-ngram - lm.arpa
  format_lm.sh lang lm.arpa dict/lexicon.txt lang
  prepare_lang.sh dict '<UNK>' tmp lang
  [[ -e lang/G.fst ]]
  echo 'A a' >>dict/lexicon.txt
  prepare_lang.sh dict '<UNK>' tmp lang
  [[ ! -e lang/G.fst && -e lang/G.fst.old ]]
}

@test "sym2int maps fields, and int2sym maps them back" {
  printf '<eps> 0\n<UNK> 1\nA 2\nB 3\n' >words.txt
  [[ $(printf 'u A C B\nv\n' | sym2int.pl --map-oov '<UNK>' -f 2- words.txt) == $'u 2 1 3\nv' ]]
  [[ $(echo 'u 2 3 2' | int2sym.pl -f 2-3 words.txt) == 'u A B 2' ]]
  run ! sym2int -f 2- words.txt <(echo u C)
  [[ $output == *"line 1"*"'C' is not in words.txt"* ]]
}

@test "transcripts or a language model in another case are refused" {
  make_dict
  prepare_lang.sh dict '<UNK>' tmp lang
  run ! sym2int --map-oov=1 -f 2- lang/words.txt <(echo u ab ba b)
  [[ $output == *case* ]]
  echo 'ab ba b' | estimate-ngram - lm.arpa
  run ! format_lm.sh lang lm.arpa dict/lexicon.txt out
  [[ $output == *case* && ! -e out ]]
}

@test "decomposed accents match a composed lexicon, and the reverse" {
  make_dict
  printf 'CAF\xc3\x89 a\nN\xcc\x83U b\n' >>dict/lexicon.txt
  prepare_lang.sh dict '<UNK>' tmp lang
  [[ $(printf 'CAFE\xcc\x81 \xc3\x91U\n' | sym2int lang/words.txt) == '6 7' ]]
}

@test "estimate-ngram ignores the order of sentences, and follows the vocabulary" {
  printf 'a b c\nb c\nc a a d\nb\n' >text
  printf 'a\nb\nc\ne\n' >vocabulary
  estimate-ngram --vocabulary=vocabulary text lm1
  tac text | estimate-ngram --vocabulary=vocabulary - lm2
  cmp lm1 lm2
  grep -qx 'ngram 1=7' lm1
  estimate-ngram --vocabulary=vocabulary --unknown-word='<UNK>' text lm3
  grep -q 'a a <UNK>' lm3
  run ! grep -w d lm3
}

@test "other tools' ARPA files are read" {
  need_shared
  for arpa in "$SHARED"/formats/arpa/{irstlm/*.gz,pocketsphinx/*.lm*,kaldi/{0.1k*,input*,*backoffs*}}; do
    arpa2fst --disambig-symbol='#0' --write-symbol-table=words.txt "$arpa" G.fst
  done
  run ! arpa2fst --write-symbol-table=words.txt "$SHARED/formats/arpa/kaldi/missing_bos.arpa" G.fst
  [[ $output == *"no unigram <s>"* ]]
}
