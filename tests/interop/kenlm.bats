# Our reading of KenLM's binaries, against KenLM's own query.

load ../support/common

setup() {
  [[ -x ${JEBENA_KENLM:-}/bin/build_binary ]] || skip "JEBENA_KENLM names no folder with KenLM's bin/"
  enter_test_folder
}

# sentences SEED COUNT WORDS: random text in which some words are far commoner than others.
sentences() {
  awk -v seed="$1" -v count="$2" -v words="$3" 'BEGIN { srand(seed)
    while (count--) {
      for (n = 1 + int(9 * rand()); n > 0; n--) {
        word = int(words * rand() ^ 5)
        printf "%s%d%s", substr("wörd_of_any_length", 1, word % 4 * 6), word, (n > 1 ? " " : "\n")
      }
    } }'
}

# agrees LM TEXT: the same probability for every word.
agrees() {
  "$JEBENA_KENLM/bin/query" -v word "$1" <"$2" 2>/dev/null | tr '\t' '\n' | awk 'NF == 3 { print $3 }' >theirs
  score-ngram "$1" "$2" ours
  texts_near ours theirs 1e-4
}

# every_binary_agrees ARPA TEXT
every_binary_agrees() {
  local options
  for options in probing '-p 2.3 probing' '-v probing' trie '-v trie' '-q 8 trie' '-q 5 -b 7 trie' '-a 255 trie' \
    '-a 3 trie' '-a 255 -q 8 -v trie'; do
    echo "build_binary $options"
    # shellcheck disable=SC2086  # Several words.
    "$JEBENA_KENLM/bin/build_binary" -S 10M -T . $options "$1" lm.binary &>build.log
    agrees lm.binary "$2"
  done
}

@test "ARPA files and every kind of binary score as in KenLM, at orders 2, 3 and 5" {
  sentences 1 600 300 >train
  { head -50 train && sentences 2 100 400; } >text
  for order in 2 3 5; do
    estimate-ngram --order=$order train lm.arpa
    agrees lm.arpa text
    every_binary_agrees lm.arpa text
  done
}

@test "a pruned model with <unk> scores as in KenLM" {
  sentences 3 600 300 >train
  head -300 train | tr ' ' '\n' | sort -u >words
  estimate-ngram --order=4 --vocabulary=words --unknown-word='<unk>' train whole.arpa
  # Without the 3-grams that begin no 4-gram, many 4-grams lack their suffix.
  awk -F '\t' 'FNR == 1 { pass++ } { n = split($2, w, " ") }
    pass == 1 { if (n == 4) needed[w[1] " " w[2] " " w[3]]; next }
    n == 3 && !($2 in needed) { dropped += pass == 2; next }
    pass == 3 { if (/^ngram 3=/) $0 = "ngram 3=" substr($0, 9) - dropped; print }
    END { exit dropped == 0 }' whole.arpa whole.arpa whole.arpa >lm.arpa
  { head -100 train && sentences 4 100 400; } >text
  agrees lm.arpa text
  every_binary_agrees lm.arpa text
}

@test "probing tables with rest costs score as in KenLM" {
  sentences 5 300 100 >text
  for order in 1 2 3; do estimate-ngram --order=$order --vocabulary=<(tr ' ' '\n' <text) --unknown-word='<unk>' text $order.arpa; done
  "$JEBENA_KENLM/bin/build_binary" -r '1.arpa 2.arpa' probing 3.arpa lm.binary
  agrees lm.binary text
}

@test "other tools' ARPA files score as in KenLM" {
  need_shared
  # KenLM refuses unused_backoffs.arpa, which has a 4-gram without its history. We put that back.
  for arpa in "$SHARED"/formats/arpa/{irstlm/*.gz,pocketsphinx/*.lm*,kaldi/{0.1k*,input*,missing_backoffs*}}; do
    echo "$arpa"
    # KenLM wants no preamble, and tabs around the words. The text is the n-grams, forwards and in reverse.
    zcat -f "$arpa" | awk '/^.data/ { begun = 1 } !begun { next } /^.[0-9]-grams:/ { order = substr($0, 2, 1) + 0 }
      /^.end/ { print ""; print; exit } !order || NF <= order { print; next }
      { words = back = $2; for (i = 3; i <= order + 1; i++) { words = words " " $i; back = $i " " back }
        print $1 "\t" words (NF > order + 1 ? "\t" $NF : "")
        if (words !~ /<.*>/ && NR % step == 0) print words "\n" back >"text" }' \
      step=$((1 + $(zcat -f "$arpa" | wc -l) / 2000)) >plain.arpa
    "$JEBENA_KENLM/bin/build_binary" -p 20 plain.arpa lm.binary
    "$JEBENA_KENLM/bin/query" -v word lm.binary <text | tr '\t' '\n' | awk 'NF == 3 { print $3 }' >theirs
    score-ngram "$arpa" text ours
    texts_near ours theirs 1e-4
  done
}
