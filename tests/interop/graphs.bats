# Real Kaldi and OpenFst read our graphs and lattices, and agree with them.

load ../support/common

@test "Kaldi aligns with our training graphs as with its own" {
  need_kaldi
  need_shared
  for form in ark ark,t; do
    compile-train-graphs "$FIXTURES"/tri1/{tree,final.mdl} "$FIXTURES/lang/L.fst" "ark:$FIXTURES/ali/text.int" "$form:graphs"
    kaldi gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 \
      "$FIXTURES/tri1/final.mdl" ark:graphs "ark:$FIXTURES/tri1/input.ark" ark,t:- | cmp - "$FIXTURES/ali/ali.txt"
  done
}

@test "both decoders give equivalent lattices from our triphone graph" {
  need_kaldi
  need_shared
  mkgraph.sh "$FIXTURES/lang" "$FIXTURES/tri1" graph
  kaldi gmm-compute-likes "$FIXTURES/tri1/final.mdl" "ark:$FIXTURES/tri1/input.ark" ark:likes
  arguments=(--beam=40 --lattice-beam=8 "$FIXTURES/tri1/final.mdl" graph/HCLG.fst ark:likes)
  kaldi latgen-faster-mapped "${arguments[@]}" ark:theirs
  latgen-faster-mapped "${arguments[@]}" ark:ours
  lattice-copy --write-compact=false ark:ours ark,t:ours.txt
  latgen-faster-mapped --determinize-lattice=false "${arguments[@]}" ark:raw
  kaldi lattice-determinize-pruned --acoustic-scale=0.1 --beam=8 ark:raw ark:later
  for name in theirs ours ours.txt later; do
    kaldi lattice-to-nbest --acoustic-scale=0.1 --n=3 "ark:$name" ark:- |
      kaldi nbest-to-linear ark:- ark:/dev/null "ark,t:$name.words" "ark,t:$name.graph" "ark,t:$name.acoustic"
    texts_near <(cat "$name".{words,graph,acoustic}) <(cat theirs.{words,graph,acoustic}) 0.05
  done
}

@test "our grammars cost what Kaldi's do" {
  need_kaldi
  need_shared
  cost() {
    kaldi fstcompose "$1" sentence.fst | kaldi fstshortestdistance --reverse | awk 'NR == 1 { print $2 }'
  }
  for arpa in "$SHARED"/formats/arpa/{kaldi/{0.1k*,input*},pocketsphinx/turtle.lm}; do
    for backoff in '#0' ''; do
      arpa2fst --disambig-symbol="$backoff" --write-symbol-table=words.txt "$arpa" ours.fst
      kaldi arpa2fst --disambig-symbol="$backoff" --read-symbol-table=words.txt "$arpa" theirs.fst
      for seed in 1 2 3 4; do
        kaldi fstrandgen --seed=$seed theirs.fst | kaldi fstproject --project_type=output | kaldi fstrmepsilon >sentence.fst
        near "$(cost ours.fst)" "$(cost theirs.fst)" 0.01
      done
    done
  done
}

@test "an FST with symbol tables inside is read" {
  need_kaldi
  need_shared
  kaldi fstsymbols --isymbols="$FIXTURES/lang/phones.txt" --osymbols="$FIXTURES/lang/words.txt" "$FIXTURES/lang/L.fst" L.fst
  compile() { compile-train-graphs "$FIXTURES"/tri1/{tree,final.mdl} "$1" "ark:$FIXTURES/ali/text.int" ark:-; }
  compile L.fst >with
  compile "$FIXTURES/lang/L.fst" | cmp - with
}

@test "compute-wer prints what Kaldi's does" {
  need_kaldi
  for seed in 1 2; do
    awk -v seed=$seed 'BEGIN { srand(seed); for (u = 100; u < 400; u++) {
      printf "u%d", u; for (n = rand() * 9; n > 1; n--) printf " w%d", rand() * 4; print "" } }' >text$seed
  done
  diff <(compute-wer ark:text1 ark:text2) <(kaldi compute-wer ark:text1 ark:text2)
}
