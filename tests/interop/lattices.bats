# The programs that rescore, align and read out lattices agree with real Kaldi's.

load ../support/common

setup() {
  enter_test_folder
  need_kaldi
  need_shared
  MODEL=$FIXTURES/chain/0.trans_mdl
  BOUNDARIES=$FIXTURES/lang/phones/word_boundary.int
  # Deep lattices, with thousands of paths.
  LATTICES=ark:$BATS_FILE_TMPDIR/lat
  [[ -f ${LATTICES#ark:} ]] || kaldi latgen-faster-mapped --acoustic-scale=0.5 --beam=20 --lattice-beam=12 "$MODEL" \
    "$FIXTURES/decode/HCLG.fst" "ark:$FIXTURES/chain/output.ark" "$LATTICES"
}

# both PROGRAM ARG...: runs ours and Kaldi's, with their standard output in the files ours and theirs.
both() {
  "$@" >ours
  kaldi "$@" >theirs
  [[ -s theirs ]]
}

# The files ours and theirs are lattices with the same best paths.
same_paths() {
  local name
  for name in ours theirs; do
    kaldi lattice-to-nbest --acoustic-scale=0.3 --n=20 "ark:$name" ark:- |
      kaldi nbest-to-linear ark:- "ark,t:$name."{ali,words,graph,acoustic}
  done
  texts_near <(cat ours.{ali,words,graph,acoustic}) <(cat theirs.{ali,words,graph,acoustic}) 0.01
}

# A 4-gram of the fixture's words, as lm.arpa and, with numbers for words, lm.int.
make_model() {
  awk '$1 ~ /^[A-Z]/ { words[n++] = $1 } END { srand(1); for (s = 0; s < 6000; s++) {
    for (i = 0; i < 5; i++) printf "%s ", words[int(n * rand() ^ 2)]; print "" } }' "$FIXTURES/lang/words.txt" |
    cat - <(cut -d ' ' -f 2- "$FIXTURES/text") >sentences
  estimate-ngram --order=4 sentences lm.arpa
  awk 'NR == FNR { number[$1] = $2; next } /^-?[0-9]/ { for (i = 2; i <= NF; i++) if ($i in number) $i = number[$i] } 1' \
    "$FIXTURES/lang/words.txt" lm.arpa >lm.int
  mapfile -t ENDS < <(awk '$1 == "<s>" { print "--bos-symbol=" $2 } $1 == "</s>" { print "--eos-symbol=" $2 }' "$FIXTURES/lang/words.txt")
}

@test "G.carpa has Kaldi's bytes, and rescores as it does" {
  make_model
  both arpa-to-const-arpa "${ENDS[@]}" lm.int -
  cmp ours theirs
  arpa-to-const-arpa --read-symbol-table="$FIXTURES/lang/words.txt" lm.arpa G.carpa
  cmp G.carpa theirs
  for scale in 1 -0.5; do
    both lattice-lmrescore-const-arpa --lm-scale=$scale "$LATTICES" G.carpa ark:-
    same_paths
  done
}

@test "lattice-lmrescore adds and subtracts a grammar, also where paths have the same words" {
  make_model
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$FIXTURES/lang/words.txt" lm.arpa G.fst
  kaldi fstproject --project_type=output G.fst words.fst
  kaldi latgen-faster-mapped --acoustic-scale=1 --lattice-beam=8 --determinize-lattice=false "$MODEL" \
    "$FIXTURES/decode/HCLG.fst" "ark:$FIXTURES/chain/output.ark" ark:raw
  for input in "$LATTICES" ark:raw; do
    for scale in 1 -1; do
      both lattice-lmrescore --lm-scale=$scale "$input" words.fst ark:-
      same_paths
    done
  done
  lattice-lmrescore --lm-scale=-1 ark:raw G.fst ark:- | cmp - ours
}

@test "n-best lists, taken apart and put together" {
  both lattice-to-nbest --acoustic-scale=0.1 --lm-scale=2 --n=30 "$LATTICES" ark:-
  same_paths
  cp theirs nbest
  nbest-to-linear ark:nbest ark,t:{ali,words,graph,acoustic}
  kaldi nbest-to-linear ark:nbest ark,t:their.{ali,words,graph,acoustic}
  texts_near <(cat ali words graph acoustic) <(cat their.{ali,words,graph,acoustic}) 0.001
  both linear-to-nbest ark:ali ark:words ark:graph '' ark:-
  cmp <(kaldi lattice-copy ark:ours ark,t:-) <(kaldi lattice-copy ark:theirs ark,t:-)
}

@test "word times, pronunciations and depths" {
  both lattice-align-words --silence-label=999 --test=true "$BOUNDARIES" "$MODEL" "$LATTICES" ark:-
  same_paths
  for name in ours theirs; do kaldi lattice-to-nbest --n=20 ark:$name ark:- | kaldi nbest-to-ctm ark:- $name.ctm; done
  # Homophones tie, and may come in either order.
  cmp <(cut -d " " -f -4 ours.ctm) <(cut -d " " -f -4 theirs.ctm)

  kaldi lattice-1best "$LATTICES" ark:- | kaldi lattice-align-words "$BOUNDARIES" "$MODEL" ark:- ark:best
  for arguments in 'nbest-to-ctm' 'nbest-to-ctm --frame-shift=0.03 --print-silence=true'; do
    # shellcheck disable=SC2086
    both $arguments ark:best -
    cmp ours theirs
  done
  for lengths in false true; do
    both nbest-to-prons --print-lengths-per-phone=$lengths "$MODEL" ark:best -
    cmp ours theirs
  done
  both lattice-depth-per-frame "$LATTICES" ark,t:-
  cmp ours theirs
}

@test "a lattice that ends inside a word is aligned as Kaldi does it" {
  awk '{ NF = 16; print }' "$FIXTURES/decode/best.ali.txt" | head -n 1 >ali
  linear-to-nbest ark:ali "ark:$FIXTURES/decode/best.words.int" '' '' ark:cut
  lattice-align-words "$BOUNDARIES" "$MODEL" ark:cut ark:ours
  kaldi lattice-align-words "$BOUNDARIES" "$MODEL" ark:cut ark:theirs || true
  cmp <(kaldi nbest-to-ctm --print-silence ark:ours -) <(kaldi nbest-to-ctm --print-silence ark:theirs -)
  run ! lattice-align-words --output-error-lats=false "$BOUNDARIES" "$MODEL" ark:cut ark:none
}

@test "minimum Bayes risk words, times and confidences" {
  kaldi lattice-align-words "$BOUNDARIES" "$MODEL" "$LATTICES" ark:aligned
  for mbr in true false; do
    for weight in 1 8; do
      both lattice-to-ctm-conf --decode-mbr=$mbr --inv-acoustic-scale=$weight --lm-scale=0.4 --frame-shift=1 \
        --confidence-digits=4 ark:aligned -
      texts_near ours theirs 0.011
    done
  done
  both lattice-to-ctm-conf --decode-mbr=false --acoustic-scale=0.1 ark:aligned "ark:$FIXTURES/decode/best.words.int" -
  texts_near ours theirs 0.011
}

@test "the programs that copy, scale, prune and search" {
  head -n 1 "$FIXTURES/text" >first
  while read -ra arguments; do
    both "${arguments[@]}" "$LATTICES" ark:-
    same_paths
  done <<END
lattice-copy --write-compact=false --include=first
lattice-copy --exclude=first
lattice-scale --acoustic-scale=0.5 --lm-scale=2 --write-compact=false
lattice-scale --inv-acoustic-scale=12
lattice-add-penalty --word-ins-penalty=0.5
lattice-prune --inv-acoustic-scale=5 --beam=3
lattice-1best --lm-scale=10
lattice-determinize-pruned --acoustic-scale=0.3 --beam=20
END
  both lattice-best-path --acoustic-scale=0.05 "$LATTICES" ark,t:-
  cmp ours theirs
}

@test "align-text and compute-wer-bootci" {
  for seed in 1 2 3; do
    awk -v seed=$seed 'BEGIN { srand(seed); for (u = 100; u < 300; u++) {
      printf "u%d", u; for (n = 4 + rand() * 5; n > 1; n--) printf " w%d", rand() * 3; print "" } }' >text$seed
  done
  both align-text --special-symbol='***' --separator='#' ark:text1 ark:text2 ark,t:-
  diff -b ours theirs
  # The draws differ, so the figures agree only as two samples do.
  both compute-wer-bootci --mode=present --replications=20000 ark:text1 ark:text2 ark:text3
  texts_near <(head -n 2 ours | tr -d ,) <(head -n 2 theirs | tr -d ,) 0.15
  texts_near <(tail -n 1 ours) <(tail -n 1 theirs) 1.5
}

@test "lattice-push and lattice-add-trans-probs" {
  both lattice-push "$LATTICES" ark,t:-
  same_paths
  # The states have other numbers.
  for name in ours theirs; do awk '$4 ~ /_/ { split($4, part, ","); print $3 ":" part[3], part[1] + part[2] }' $name | sort -k 1,1 -k 2g >$name.arcs; done
  texts_near ours.arcs theirs.arcs 0.01
  both lattice-add-trans-probs --transition-scale=0.5 --self-loop-scale=0.1 "$MODEL" "$LATTICES" ark:-
  same_paths
}

@test "lattice-determinize, and lattice-determinize-pruned-parallel on any number of threads" {
  kaldi lattice-lmrescore --lm-scale=0 "$LATTICES" "$FIXTURES/lang/G.fst" ark:- | kaldi lattice-copy --write-compact=false ark:- ark:raw
  both lattice-determinize --acoustic-scale=0.3 ark:raw ark:-
  same_paths
  both lattice-determinize-pruned-parallel --num-threads=2 --acoustic-scale=0.3 --beam=20 ark:raw ark:-
  same_paths
  lattice-determinize-pruned --acoustic-scale=0.3 --beam=20 ark:raw ark:- | cmp - ours
}

@test "lattice-limit-depth" {
  both lattice-limit-depth --acoustic-scale=0.3 --max-arcs-per-frame=6 "$LATTICES" ark:-
  same_paths
  diff <(lattice-depth-per-frame ark:ours ark,t:-) <(lattice-depth-per-frame ark:theirs ark,t:-)
}

@test "lattice-compose with a grammar, by its back-off arcs, with tables, and with a lexicon after lattice-to-phone-lattice" {
  make_model
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$FIXTURES/lang/words.txt" lm.arpa G.fst
  fstproject --project_output=true G.fst words.fst
  kaldi fstproject --project_type=output G.fst | kaldi fstequal - words.fst
  compose() {
    both lattice-compose "$@" ark:-
    for name in ours theirs; do kaldi lattice-determinize-pruned --beam=1000 ark:$name ark:both && mv both $name; done
    same_paths
  }
  compose "$LATTICES" words.fst
  compose --phi-label="$(awk '$1 == "#0" { print $2 }' "$FIXTURES/lang/words.txt")" "$LATTICES" G.fst
  kaldi lattice-project "$LATTICES" ark:projected
  compose "$LATTICES" ark:projected
  both lattice-to-phone-lattice --replace-words=false "$MODEL" "$LATTICES" ark:-
  same_paths
  both lattice-to-phone-lattice "$MODEL" "$LATTICES" ark:-
  same_paths
  mv ours phones
  compose ark:phones "$FIXTURES/lang/L.fst"
}

@test "lattice-lmrescore-pruned finds Kaldi's best paths" {
  make_model
  arpa2fst --disambig-symbol='#0' --read-symbol-table="$FIXTURES/lang/words.txt" lm.arpa G.fst
  estimate-ngram --order=2 sentences - | arpa2fst --disambig-symbol='#0' --read-symbol-table="$FIXTURES/lang/words.txt" - old.fst
  # As after map_arpa_lm.pl, the header counts a line that is gone.
  awk '/^\\4-grams/ { print; getline; next } 1' lm.int | arpa-to-const-arpa "${ENDS[@]}" - G.carpa
  for new in G.fst G.carpa; do
    both lattice-lmrescore-pruned --acoustic-scale=0.3 --add-const-arpa="$([[ $new == G.carpa ]] && echo true || echo false)" \
      old.fst $new "$LATTICES" ark:-
    diff <(lattice-best-path --acoustic-scale=0.3 ark:ours ark,t:-) <(lattice-best-path --acoustic-scale=0.3 ark:theirs ark,t:-)
  done
}

@test "lattice-align-words-lexicon, and lattice-arc-post" {
  lattice-prune --acoustic-scale=0.5 --beam=5 "$LATTICES" ark:narrow
  both lattice-align-words-lexicon "$FIXTURES/lang/phones/align_lexicon.int" "$MODEL" ark:narrow ark:-
  same_paths
  for name in ours theirs; do lattice-1best --acoustic-scale=0.3 ark:$name ark:- | nbest-to-ctm ark:- $name.ctm; done
  diff ours.ctm theirs.ctm
  mv ours aligned
  both lattice-arc-post --acoustic-scale=0.3 --print-alignment=true "$MODEL" ark:aligned -
  texts_near ours theirs 0.0001
}

@test "lattice-mbr-decode" {
  both lattice-mbr-decode --acoustic-scale=0.1 "$LATTICES" ark,t:-
  diff ours theirs
  both lattice-mbr-decode --acoustic-scale=0.1 "$LATTICES" '' ark,t:-
  texts_near ours theirs 0.001
  both lattice-mbr-decode --acoustic-scale=0.1 "$LATTICES" '' '' ark:-
  for name in ours theirs; do copy-post ark:$name ark,t:- | grep -o '\[ [0-9]* [^ ]*' >$name.best; done
  texts_near ours.best theirs.best 0.01
  for words in true false; do
    both lattice-mbr-decode --acoustic-scale=0.1 --one-best-times=$words "$LATTICES" '' '' '' ark,t:-
    texts_near ours theirs 1
  done
}

@test "lattice-oracle" {
  # Each reference gains a word and loses one.
  awk '{ $2 = 7; print $0, 9 }' "$FIXTURES/ali/text.int" >reference
  for wildcards in '' 7:9; do
    both lattice-oracle --wildcard-symbols=$wildcards "$LATTICES" ark:reference ark:/dev/null ark,t:-
    diff ours theirs
  done
  lattice-oracle --write-lattices=ark:paths "$LATTICES" ark:reference ark,t:words ark,t:distances
  lattice-best-path ark:paths ark,t:- | diff - words
  [[ $(compute-wer ark:reference ark:words) == *"[ $(awk '{ sum += $2 } END { print sum }' distances) /"* ]]
}
