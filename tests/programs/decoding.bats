# From log-likelihoods to word error rates.

load ../support/common

# decode GRAPH LATTICES [OPTION...], with the settings of the fixture's lattices.
decode() {
  latgen-faster-mapped --acoustic-scale=1 --beam=15 --lattice-beam=8 --max-active=7000 "${@:3}" \
    "$FIXTURES/chain/0.trans_mdl" "$1" "ark:$FIXTURES/chain/output.ark" "$2" ark,t:words ark,t:ali
}

# A line per path of each lattice: its key, its words and its two costs.
paths() {
  lattice-copy "$1" ark,t:- | awk '
    function walk(s, words, graph, acoustic,   i) {
      for (i = 1; i <= n[s]; i++) {
        if (to[s, i] == "") print key words, graph + g[s, i], acoustic + a[s, i]
        else walk(to[s, i], words (word[s, i] ? " " word[s, i] : ""), graph + g[s, i], acoustic + a[s, i])
      }
    }
    key == "" { key = $1; next }
    NF == 0 { walk(0, "", 0, 0); key = ""; split("", n); next }
    { i = ++n[$1]; to[$1, i] = NF > 2 ? $2 : ""; word[$1, i] = $3
      split($NF ~ /,/ ? $NF : "0,0", cost, ","); g[$1, i] = cost[1]; a[$1, i] = cost[2] }' | sort
}

@test "the fixture decodes to Kaldi's lattices" {
  need_shared
  decode "$FIXTURES/decode/HCLG.fst" ark:lat
  cmp words "$FIXTURES/decode/best.words.int"
  cmp ali "$FIXTURES/decode/best.ali.txt"
  texts_near <(paths ark:lat) <(paths "ark:$FIXTURES/decode/lat.ark") 0.002
  lattice-best-path ark:lat ark,t:- | cmp - words
}

@test "our own graph gives the same lattices, determinised at once or later" {
  need_shared
  prepare_lang.sh "$FIXTURES/dict" '<UNK>' tmp lang
  # The fixture's grammar lacks <UNK>.
  sed 's/<UNK>/OTHER/' "$SHARED/corpora/an4/etc/an4.lm" >an4.lm
  format_lm.sh lang an4.lm unused "lang test"
  mkgraph.sh --self-loop-scale 1.0 "lang test" "$FIXTURES/chain" "my graph"
  decode "my graph/HCLG.fst" ark:raw --determinize-lattice=false
  lattice-determinize-pruned --beam=8 ark:raw ark:lat
  texts_near <(paths ark:lat) <(paths "ark:$FIXTURES/decode/lat.ark") 0.01
}

@test "with a graph per utterance, pronunciations stay apart unless words are determinised" {
  need_shared
  head -n 2 "$FIXTURES/ali/text.int" |
    compile-train-graphs "$FIXTURES"/chain/{tree,0.trans_mdl} "$FIXTURES/lang/L.fst" ark:- ark:graphs
  run -0 decode ark:graphs ark:lat --beam=100 --lattice-beam=60
  [[ $output == *"Done 2 utterances, failed for 1"* ]]
  [[ $(paths ark:lat | wc -l) == 2 ]]
  decode ark:graphs ark:phones --beam=100 --lattice-beam=60 --word-determinize=false
  (($(paths ark:phones | wc -l) > 4))
  lattice-1best ark:phones ark:best
  texts_near <(paths ark:best) <(paths ark:lat) 0.002
}

two_lattices() {
  printf 'u1\n0 1 1 1,20,1\n0 1 2 2,8,1\n1\n\nu2\n0 1 1 0,0,1\n1 2 2 0,0,1\n1 0.75,0,1\n2\n\n'
}

@test "scaling, penalties and pruning" {
  two_lattices >lat
  lattice-scale --inv-acoustic-scale=4 --lm-scale=2 ark:lat ark:- | lattice-add-penalty --word-ins-penalty=1 ark:- ark:scaled
  [[ $(paths ark:scaled | xargs) == 'u1 1 3 5 u1 2 5 2 u2 1 2 2 0 u2 1 2.5 0' ]]
  lattice-prune --acoustic-scale=0.5 --beam=4 ark:lat ark:pruned
  [[ $(paths ark:pruned | xargs) == 'u1 2 2 8 u2 1 0.75 0 u2 1 2 0 0' ]]
  run ! lattice-1best ark:<(printf 'loop\n0 0 1\n0\n\n') ark:out
  [[ $output == *"utterance loop"*cycle* && ! -e out ]]
}

@test "score.sh finds the best setting, and counts a missing lattice as deletions" {
  mkdir data lang "my decode"
  printf '<eps> 0\nA 1\nB 2\n' >lang/words.txt
  printf 'u1 A\nu2 A\nu3 B B\n' >data/text
  two_lattices | gzip >"my decode/lat.1.gz"
  "$ROOT/steps/score.sh" data lang "my decode"
  cd "my decode"
  [[ $(<scoring_kaldi/best_wer) == '%WER 50.00 [ 2 / 4, 0 ins, 2 del, 0 sub ] my decode/wer_1'[23]_1.0 ]]
  [[ $(<scoring_kaldi/default_wer) == '%WER 100.00 [ 4 / 4, 1 ins, 2 del, 1 sub ] my decode/wer_10_0.0' ]]
  [[ $(<scoring_kaldi/best.txt) == $'u1 A\nu2 A\nu3' ]]
  grep -q '1 not present' wer_7_0.5
}

@test "compute-wer treats a missing hypothesis as its mode says" {
  printf 'u1 a b\nu2 c d\n' >ref
  echo 'u1 a x' >hyp
  run ! compute-wer ark:ref ark:hyp
  [[ $(compute-wer --text --mode=present ark:ref ark:hyp) == '%WER 50.00 [ 1 / 2,'*PARTIAL* ]]
  [[ $(compute-wer --mode=all ark:ref ark:hyp) == '%WER 75.00 [ 3 / 4, 0 ins, 2 del, 1 sub ]'* ]]
}

@test "determinisation stays within its memory where word sequences are countless" {
  awk 'BEGIN { srand(1); print "u"; for (s = 0; s < 1200; s++) for (k = 0; k < 4; k++)
    print s, s - s % 6 + 6 + int(6 * rand()), 1 + k, (rand() < 0.3 ? 1 + k : 0), "0," rand() / 1000
    for (; s < 1206; s++) print s; print "" }' >wide
  limit=400000
  # The address sanitizer reserves terabytes.
  if is_sanitized; then limit=hard; fi
  run -0 bash -c "ulimit -d $limit; lattice-determinize-pruned --beam=0.2 --max-mem=300000 ark:wide ark:lat"
  [[ $output == *"narrowed a lattice's beam"* ]]
  cmp <(lattice-best-path ark:lat ark,t:-) <(lattice-best-path ark:wide ark,t:-)
}
