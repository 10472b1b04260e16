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

# same_paths FST FST: random paths of each are in the other, at the same cost to within 0.02%.
same_paths() {
  local from seed fst costs
  for from in "$1" "$2"; do
    for seed in 1 2 3; do
      kaldi fstrandgen --seed=$seed "$from" path.fst
      kaldi fstproject path.fst | kaldi fstrmepsilon >in.fst
      kaldi fstproject --project_type=output path.fst | kaldi fstrmepsilon >out.fst
      costs=()
      for fst in "$1" "$2"; do
        costs+=("$(kaldi fstcompose in.fst "$fst" | kaldi fstcompose - out.fst | kaldi fstshortestdistance --reverse |
          awk 'NR == 1 { print $2 }')")
      done
      near "${costs[@]}" "$(awk "BEGIN { print 0.002 + 2e-4 * ${costs[0]} }")"
    done
  done
}

states_of() { kaldi fstinfo "$1" | awk '/^# of states/ { print $4 }'; }

@test "each step from L and G to LG agrees, given Kaldi's previous step" {
  need_kaldi
  need_shared
  ln -s "$FIXTURES/lang" .
  both fstaddselfloops lang/phones/wdisambig_{phones,words}.int lang/L.fst @.loops
  kaldi fstequal ours.loops theirs.loops
  both fsttablecompose lang/L_disambig.fst lang/G.fst @.1
  same_paths ours.1 theirs.1
  for options in --use-log=false '--use-log=true --delta=1e-4'; do
    # shellcheck disable=SC2086
    both fstdeterminizestar $options theirs.1 @.2
    kaldi fstisomorphic ours.2 theirs.2
  done
  both fstminimizeencoded theirs.2 @.3
  kaldi fstisomorphic ours.3 theirs.3
  both fstpushspecial theirs.3 @.4
  kaldi fstequal --delta=0.02 ours.4 theirs.4
  for options in '' '--apply-to-output --remove-arcs' --remove-from-output --penalty=2.5; do
    # shellcheck disable=SC2086
    both fstrmsymbols $options 'echo 3 7 12 |' theirs.4 @.5
    kaldi fstequal ours.5 theirs.5
  done
  for options in '' --test-in-log=false --delta=100; do
    # shellcheck disable=SC2086
    texts_near <(fstisstochastic $options <theirs.3 && echo yes) <(kaldi fstisstochastic $options <theirs.3 && echo yes) 1e-4
  done

  run -1 fstdeterminizestar --max-states=5 theirs.1 none
  [[ $output == *"theirs.1: determinisation passed 5 states"* && ! -e none ]]
}

@test "each step from LG to HCLG agrees, for triphones and for a chain model" {
  need_kaldi
  need_shared
  ln -s "$FIXTURES/lang" .
  fsttablecompose lang/{L_disambig,G}.fst | fstdeterminizestar --use-log | fstminimizeencoded | fstpushspecial >LG
  for setting in "3 tri1 0.1 true" "2 chain 1.0 false"; do
    read -r width name scale binary <<<"$setting"
    tree=$FIXTURES/$name/tree model=$FIXTURES/$name/final.mdl
    both fstcomposecontext --context-size="$width" --binary="$binary" --read-disambig-syms=lang/phones/disambig.int \
      --write-disambig-syms=@.syms @.labels LG @.CLG
    [[ $(wc -l <ours.syms) == $(wc -l <theirs.syms) ]]
    # The labels are numbered differently, so each toolkit makes H from the other's.
    make-h-transducer --transition-scale=0.7 --disambig-syms-out=theirs.ids theirs.labels "$tree" "$model" theirs.H
    kaldi make-h-transducer --transition-scale=0.7 --disambig-syms-out=ours.ids ours.labels "$tree" "$model" ours.H
    cmp ours.ids theirs.ids
    for who in ours theirs; do
      fsttablecompose $who.H $who.CLG | fstdeterminizestar --use-log >$who.kept
      fstrmsymbols $who.ids $who.kept $who.erased
    done
    same_paths ours.erased theirs.erased
    both fstrmepslocal ours.erased @.local
    same_paths ours.local theirs.local
    (($(states_of ours.local) < $(states_of ours.erased)))
    both add-self-loops --self-loop-scale="$scale" --reorder=true "$model" theirs.local @.HCLG
    same_paths ours.HCLG theirs.HCLG
  done
  both add-self-loops --disambig-syms=ours.ids "$model" ours.kept @.HCLG
  same_paths ours.HCLG theirs.HCLG

  run -1 add-self-loops --disambig-syms=ours.ids "$model" ours.HCLG none
  [[ $output == *"already has self-loops"* ]]
  run -1 make-h-transducer ours.labels "$FIXTURES"/tri1/{tree,final.mdl} none
  [[ $output == *"--context-size"* ]]
}

@test "tables of FSTs are composed as by Kaldi" {
  need_kaldi
  need_shared
  kaldi transcripts-to-fsts "ark:$FIXTURES/ali/text.int" ark:sentences
  arcs() { kaldi fstcopy "ark:$1" ark,t:- | cut -f 3- | sort; }
  both fsttablecompose "$FIXTURES/lang/L.fst" ark:sentences ark:@.fsts
  diff <(arcs ours.fsts) <(arcs theirs.fsts)
  fsttablecompose ark:ours.fsts ark:sentences ark:again
  diff <(arcs again) <(arcs theirs.fsts)
}

@test "training graphs have the paths of Kaldi's" {
  need_kaldi
  need_shared
  both compile-train-graphs --transition-scale=0.5 --self-loop-scale=0.3 "$FIXTURES"/tri1/{tree,final.mdl} \
    "$FIXTURES/lang/L.fst" "ark:tail -n 1 '$FIXTURES/ali/text.int' |" ark,t:@.txt
  for who in ours theirs; do tail -n +2 $who.txt | kaldi fstcompile >$who.fst; done
  same_paths ours.fst theirs.fst
}
