# Bundles that know the language of tones.bash.
# shellcheck shell=bash

# ctc_of_tones BUNDLE OPTION...: the options are for letter-init. It works in the current folder.
ctc_of_tones() {
  if [[ ! -d data ]]; then
    tone_set abc train {a,cb,ca}{bc,ba}' '{a,ba,cbc,bac}
    import-data-dir abc/train.csv data
  fi
  printf '%s\n' '|' a b c >tokens
  printf '%s\n' 'input name=input dim=NFEAT' 'layer-norm-layer name=norm' 'dense-layer name=first dim=32 activation=relu' \
    'dense-layer name=head dim=NLABEL' 'output name=output' >net.xconfig
  # With a frame for each label, CTC has only one path, and cannot settle on blanks.
  letter-init --surround='|' --features=wav2letter --sample-rate=8000 --filters=12 --step-ms=100 \
    --window-ms=100 --tokens=tokens --xconfig=net.xconfig "${@:2}" "$1.mdl"
  letter-train --learning-rate=0.01 --batch-size=4 --epochs=60 "$1.mdl" data '' "$1.exp"
  jebena-export "$1.exp" "$1"
}
