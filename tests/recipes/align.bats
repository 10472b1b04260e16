#!/usr/bin/env bats
# egs/align, on a made-up language of tones.
load ../support/common
load ../support/toy_librispeech

@test "a corpus and a dictionary give a TextGrid for each recording, with the user's own words" {
  make_toy_librispeech train
  sed -i '1 s/ \(.\)\([A-Z]*\) / "\1\L\2," /' LibriSpeech/train/1/*/*.txt
  read -r id first _ <LibriSpeech/train/1/*/*.txt
  recipe=("$ROOT/egs/align/run.sh" --corpus LibriSpeech/train --lexicon lexicon.txt --work work --nj 1)
  "${recipe[@]}"
  [[ $(find work/exp/textgrids -name '*.TextGrid' | wc -l) == $(cat LibriSpeech/train/*/*/*.txt | wc -l) ]]
  grid=(work/exp/textgrids/1/*/"$id.TextGrid")
  grep -qF "text = \"${first//\"/\"\"}\"" "${grid[0]}"
  grep -q 'name = "phones"' "${grid[0]}"
  [[ $("${recipe[@]}" | grep '^== ' | grep -vc 'up to date') == 1 ]]
}
