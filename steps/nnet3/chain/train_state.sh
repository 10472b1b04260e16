# What train.sh tells nnet3-chain-resume, which decides where to start.
# shellcheck shell=bash disable=SC2154

current_settings() {
  local name file
  echo "format 1"
  for name in $(compgen -v | grep -E '^(feat_cmvn|egs_(opts|chunk_width)$|chain_|trainer_)' | sort); do
    if [[ $name == *_backstitch_* ]] && ! $backstitch; then continue; fi
    [[ $name == trainer_@(diagnostics_period|least_update_share|input_model|precision|workers) || ${!name} == natural-gradient ]] || echo "$name ${!name}"
  done
  ((extra_context == 0)) || echo "egs_chunk_context $egs_chunk_left_context $egs_chunk_right_context"
  if $own_egs && $flat_start; then
    echo "transcripts with checksum $(cksum <"$lat_dir/split/text.int" | cut -d ' ' -f 1)"
  elif $own_egs; then
    echo "lattices with checksum $(cat "$lat_dir"/lat.*.gz | cksum | cut -d ' ' -f 1)"
  else
    echo "egs_dir $(absolute "$egs_dir")"
  fi
  for file in "tree $tree_dir/tree" "network $network" "lattice_model $lat_dir/final.mdl"; do
    echo "${file%% *} with checksum $(cksum <"${file#* }" | cut -d ' ' -f 1)"
  done
  echo "features with checksum $(unmoved "$feat_dir/feats.scp" | cksum | cut -d ' ' -f 1)"
  if [[ -n $feat_online_ivector_dir ]]; then
    echo "feature_ivectors with checksum $({ unmoved "$feat_online_ivector_dir"/{ivector_online.scp,final.ie.id} || true; } 2>/dev/null |
      cksum | cut -d ' ' -f 1)"
  fi
  if [[ -f $feat_dir/feature_settings ]]; then sed 's/^--/feature_/; s/=/ /' "$feat_dir/feature_settings"; fi
}

# Sets $stage.
choose_stage() {
  local settings verdict
  settings=$(current_settings)
  verdict=$(nnet3-chain-resume --print-args=false --stage="$stage" "$dir" - <<<"$settings" 2>&1) || die "${verdict#ERROR*) }"
  stage=${verdict%%$'\n'*}
  [[ $verdict == "$stage" ]] || say "${verdict#*$'\n'}"
}

# at_stage NUMBER COMMAND...: runs it unless $stage is later.
at_stage() {
  ((stage <= $1)) || return 0
  "${@:2}"
  echo $(($1 + 1)) | replace "$dir/progress"
}
