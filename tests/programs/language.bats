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
  [[ ! -e lang/G.fst && -e lang/.backup/1/G.fst ]]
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
  printf 'CAFE\xcc\x81 1\nU 2\n' >decomposed
  [[ $(printf 'CAF\xc3\x89\xc2\xa0U\n' | sym2int decomposed) == '1 2' ]]
  printf 'u1 CAFE\xcc\x81\xc2\xa0U\ru2 U' | iconv -f utf-8 -t utf-16 >saved
  [[ $(printf 'u1 CAF\xc3\x89 U\nu2 U\n' | compute-wer ark:saved ark:-) == '%WER 0.00 [ 0 / 3,'* ]]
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

# Three utterances, as nbest-to-prons writes them. Word 0 is silence.
count_some_pronunciations() {
  make_dict
  prepare_lang.sh dict '<UNK>' tmp lang
  printf 'u%s\n' '1 0 0 <eps> SIL' '1 0 0 AB a_B b_E' '1 0 0 B b_S' '1 0 0 <eps> SIL' \
    '2 0 0 AB a_B b_E' '2 0 0 <eps> SIL' '2 0 0 AB a_B a_E' '3 0 0 <eps> SIL' '3 0 0 AB a_B b_E' '3 0 0 <eps> SIL' |
    sym2int -f 4 lang/words.txt | sym2int -f 5- lang/phones.txt >prons
  count-prons lang/{words,phones}.txt prons .
}

@test "pronunciations and silences get the probabilities of their counts" {
  count_some_pronunciations
  grep -qx '3 AB a_B b_E' pron_counts.txt
  grep -qx '2 1 2 1 AB a b' sil_counts_nowb.txt
  grep -qx $'3\t<s>\tAB a b' pron_bigram_counts_nowb.txt
  dict_dir_add_pronprobs.sh dict {pron,sil,pron_bigram}_counts_nowb.txt new
  # 5 of 8 gaps are silent, so P(silence after AB a b) = (2 + 2 * 0.62) / (3 + 2).
  diff - new/lexiconp_silprob.txt <<END
<UNK> 1 0.62 1.00 1.00 SIL
AB 0.5 0.41 1.13 0.85 a a
AB 1 0.65 2.00 0.60 a b
B 1 0.75 0.75 1.28 b
BA 1 0.62 1.00 1.00 b a
BEE 1 0.62 1.00 1.00 b
END
  texts_near new/silprob.txt <(echo '<s> 0.65 </s>_s 1.0499 </s>_n 0.9404 overall 0.62') 1e-4

  dict_dir_add_pronprobs.sh --max-normalize false dict pron_counts_nowb.txt new
  grep -qx 'AB 0.333333 a a' new/lexiconp.txt
  [[ ! -e new/lexiconp_silprob.txt ]]
  run ! dict_dir_add_pronprobs.sh dict pron_counts.txt new
  [[ $output == *"lacks the counted pronunciation"*_nowb* ]]
}

@test "L charges each gap by both its neighbours" {
  need_kaldi
  count_some_pronunciations
  dict_dir_add_pronprobs.sh dict {pron,sil,pron_bigram}_counts_nowb.txt new
  prepare_lang.sh new '<UNK>' tmp lang
  probability() {
    printf '%s\n' "$@" | awk '{ print NR - 1, NR, $1 } END { print NR }' |
      kaldi fstcompile --acceptor --isymbols=lang/phones.txt | kaldi fstcompose - lang/L.fst |
      kaldi fstshortestdistance --reverse | awk 'NR == 1 { print exp(-$2) }'
  }
  product() { awk "BEGIN { print $1 }"; }
  near "$(probability SIL a_B a_E b_B a_E SIL)" "$(product '0.65 * 1.13 * 0.5 * 0.59 * 1.00 * 0.62 * 1.0499')" 1e-4
  near "$(probability a_B b_E SIL a_B b_E)" "$(product '0.35 * 0.60 * 0.65 * 2.00 * 0.35 * 0.9404')" 1e-4

  sed -i 's/^B 1 0.75/B 1 1.75/' new/lexiconp_silprob.txt
  run ! prepare_lang.sh new '<UNK>' tmp lang
  [[ $output == *"lexiconp_silprob.txt, line 4"*"below 1"* ]]
}

@test "mkgraph.sh logs its steps, can leave out the unknown word, and keeps to a limit of memory" {
  make_dict
  prepare_lang.sh dict '<UNK>' tmp lang
  mkdir mono
  gmm-init-mono lang/topo 2 mono/final.mdl mono/tree
  echo 'AB <UNK> BA' | estimate-ngram - lm.arpa
  format_lm.sh lang lm.arpa dict/lexicon.txt lang_test
  words() { fstprint --osymbols=lang/words.txt "$1/HCLG.fst" | awk 'NF > 3 && $4 != "<eps>" { print $4 }' | LC_ALL=C sort -u | xargs; }
  mkgraph.sh lang_test mono all
  grep '9 of 9 steps' all/log/make_hclg.log
  mkgraph.sh --remove-oov lang_test mono known
  [[ $(words all) == '<UNK> AB BA' && $(words known) == 'AB BA' ]]

  awk 'BEGIN { srand(1); for (i = 0; i < 20000; i++) printf "%s ", rand() < 0.5 ? "AB" : "BA" }' |
    estimate-ngram --order=12 - lm.arpa
  format_lm.sh lang lm.arpa dict/lexicon.txt lang_test
  run ! mkgraph.sh --max-memory 1M lang_test mono large
  [[ $output == *"needs more than 1 MB of memory"* && ! -e large/HCLG.fst ]]
}

@test "arpa2fst needs no options, and any byte but a space or a tab may be a word" {
  printf 'a b\nb\n' | estimate-ngram --order=2 - lm.arpa
  arpa2fst lm.arpa G.fst
  [[ $(fstprint G.fst | awk 'NF > 3 { print $3 }' | sort -u | xargs) == '</s> <eps> <s> a b' ]]
  sed 's/\bb\b/\v/' lm.arpa >odd.arpa
  [[ $(echo a a | score-ngram odd.arpa - -) == "$(echo a a | score-ngram lm.arpa - -)" ]]
}
