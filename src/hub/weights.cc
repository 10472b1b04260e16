#include "hub/weights.h"

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "matrix/linalg.h"

namespace jebena {

Weights::Weights(ModelFiles& files) : model_(files.name()) {
  if (files.Has("model.safetensors")) {
    AddFile(files.Path("model.safetensors"));
  } else if (files.Has("model.safetensors.index.json")) {
    std::set<std::string> shards;
    for (const auto& entry : files.ReadJson("model.safetensors.index.json")["weight_map"].Members())
      shards.insert(entry.second.Text());
    for (const std::string& shard : shards) AddFile(files.Path(shard));
  } else {
    Fail(
        "{} has no model.safetensors. A pytorch_model.bin is a pickle, which can run code, and is not read; "
        "save_pretrained of transformers converts one",
        model_);
  }
}

void Weights::AddFile(const std::string& file) {
  std::map<std::string, StoredTensor> added = ListSafetensors(file);
  added.merge(tensors_);
  tensors_ = std::move(added);
}

std::vector<std::string> Weights::NamesUnder(const std::string& prefix) const {
  std::vector<std::string> names;
  for (auto at = tensors_.lower_bound(prefix); at != tensors_.end() && at->first.starts_with(prefix); ++at)
    names.push_back(at->first);
  return names;
}

int64_t Weights::bytes() const {
  int64_t sum = 0;
  for (const auto& entry : tensors_) sum += entry.second.bytes;
  return sum;
}

bool Weights::has_int8() const {
  return std::ranges::any_of(tensors_, [](const auto& entry) { return entry.second.type == "I8"; });
}

const std::vector<int>& Weights::Shape(const std::string& name) const {
  if (!Has(name)) Fail("{} lacks the tensor {}", model_, name);
  return tensors_.at(name).shape;
}

Matrix Weights::Take(const std::string& name) {
  Shape(name);
  const StoredTensor tensor = tensors_.extract(name).mapped();
  return InContext(fmt::format("{}, tensor {}", model_, name), [&] {
    Matrix values = tensor.Read();
    if (tensor.type == "I8") {
      if (!Has(name + "_scale")) Fail("its type is I8, and it has no scale for each row");
      const Matrix scales = TakeWithShape(name + "_scale", {values.rows(), 1});
      for (int row = 0; row < values.rows(); ++row) {
        for (float& value : values.Row(row)) value *= scales(row, 0);
      }
    }
    if (!AllFinite(values.values())) Fail("it has a value that is not finite");
    return values;
  });
}

Matrix Weights::TakeWithShape(const std::string& name, const std::vector<int>& shape) {
  if (Shape(name) != shape)
    Fail("{}: the tensor {} is {}, and should be {}", model_, name, Join(Shape(name), " by "),
         Join(shape, " by "));
  return Take(name);
}

// w(o, i, k) = g(k) v(o, i, k) / |v(., ., k)|.
Matrix Weights::TakeWeightNormed(const std::string& prefix, std::vector<int>& shape) {
  const bool is_old = Has(prefix + ".weight_v");
  const std::string length = prefix + (is_old ? ".weight_g" : ".parametrizations.weight.original0");
  const std::string direction = prefix + (is_old ? ".weight_v" : ".parametrizations.weight.original1");
  if (!Has(direction) || Shape(direction).size() != 3) return {};
  shape = Shape(direction);
  const size_t taps = shape[2];
  Matrix weight = Take(direction);
  const Matrix lengths = TakeWithShape(length, {1, 1, shape[2]});
  const std::span<float> values = weight.values();
  std::vector<double> squares(taps);
  for (size_t i = 0; i < values.size(); ++i) squares[i % taps] += 1.0 * values[i] * values[i];
  for (size_t i = 0; i < values.size(); ++i)
    values[i] *= static_cast<float>(lengths.values()[i % taps] / std::sqrt(squares[i % taps]));
  return weight;
}

Matrix Weights::TakeLayer(const std::string& prefix) {
  std::vector<int> shape;
  Matrix weight = TakeWeightNormed(prefix, shape);
  if (weight.empty()) {
    shape = Shape(prefix + ".weight");
    weight = Take(prefix + ".weight");
  }
  const std::string bias_name = prefix + ".bias";
  if (shape.size() < 2) {
    Matrix rows(2, weight.cols());
    std::ranges::copy(weight.values(), rows.RowData(0));
    std::ranges::copy(TakeWithShape(bias_name, shape).values(), rows.RowData(1));
    return rows;
  }
  if (shape.size() == 2 && !Has(bias_name)) return weight;
  const Matrix bias = Has(bias_name) ? TakeWithShape(bias_name, {shape[0]}) : Matrix();
  const int channels = shape[1], taps = weight.cols() / channels;
  Matrix joined(weight.rows(), weight.cols() + (bias.empty() ? 0 : 1));
  for (int row = 0; row < joined.rows(); ++row) {
    for (int tap = 0; tap < taps; ++tap) {
      for (int c = 0; c < channels; ++c) joined(row, tap * channels + c) = weight(row, c * taps + tap);
    }
    if (!bias.empty()) joined(row, weight.cols()) = bias(0, row);
  }
  return joined;
}

void Weights::Drop(const std::string& prefix) {
  for (const std::string& name : NamesUnder(prefix)) tensors_.erase(name);
}

void Weights::CheckAllTaken(const std::string& prefix) const {
  const std::vector<std::string> left = NamesUnder(prefix);
  if (!left.empty())
    Fail("{} has the tensor {}, for which its config.json gives no use that is supported", model_, left[0]);
}

}  // namespace jebena
