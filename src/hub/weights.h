// The tensors of a Hugging Face model, in one file or in shards. Each can be taken once, so that what is left
// over shows a model to be of another kind than was thought.
#pragma once

#include "hub/model_files.h"
#include "hub/safetensors.h"

namespace jebena {

class Weights {
 public:
  explicit Weights(ModelFiles& files);
  // Its tensors replace those of the same names.
  void AddFile(const std::string& file);

  // A tensor NAME of the type I8 is scaled by NAME_scale, which has a number for each row.
  bool has_int8() const;
  bool Has(const std::string& name) const { return tensors_.contains(name); }
  std::vector<std::string> NamesUnder(const std::string& prefix) const;
  int64_t bytes() const;
  // These throw if there is none.
  const std::vector<int>& Shape(const std::string& name) const;
  Matrix Take(const std::string& name);

  // Takes PREFIX.weight, with PREFIX.bias if there is one, as the parameter of one of our layers:
  //   [n]                  a norm's: the gain above the offset
  //   [out, in]            [W b], or a table
  //   [out, in, taps]      [W b], by tap and then by channel. It may be stored as a direction and a length.
  Matrix TakeLayer(const std::string& prefix);

  void Drop(const std::string& prefix);
  // Throws if any is left under the prefix.
  void CheckAllTaken(const std::string& prefix) const;

 private:
  Matrix TakeWithShape(const std::string& name, const std::vector<int>& shape);
  // Empty unless it is stored so.
  Matrix TakeWeightNormed(const std::string& prefix, std::vector<int>& shape);

  std::string model_;
  std::map<std::string, StoredTensor> tensors_;
};

}  // namespace jebena
