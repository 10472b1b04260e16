#include "engine/parameters.h"

namespace jebena {
namespace {

void MoveMean(std::vector<float>& mean, std::span<const float> other, double share) {
  if (mean.empty()) mean.resize(other.size());
  for (size_t i = 0; i < other.size(); ++i) mean[i] += static_cast<float>(share * (other[i] - mean[i]));
}

}  // namespace

void Statistics::Add(double rows, std::span<const float> means, std::span<const float> seconds) {
  if (rows <= 0) return;
  count += rows;
  const double share = rows / count;
  MoveMean(second, seconds, share);
  // The variance of a mixture also has the spread of its means.
  for (size_t i = 0; kind == kMoments && i < means.size(); ++i)
    second[i] += static_cast<float>(share * (1 - share) * std::pow(means[i] - mean[i], 2));
  MoveMean(mean, means, share);
}

Scope Scope::operator[](std::string_view name) const {
  Scope inner = *this;
  inner.name_.append(name_.empty() ? "" : ".").append(name);
  return inner;
}

Parameter* Scope::Find() const {
  const auto known = std::ranges::find(*store_, name_, &Parameter::name);
  return known == store_->end() ? nullptr : &*known;
}

Parameter& Scope::Get(int64_t rows, int64_t cols, Init init) const {
  if (Parameter* known = Find()) {
    if (known->rows() != rows || known->cols() != cols)
      Fail("its parameters{}{} do not fit its settings", name_.empty() ? "" : " ", name_);
    return *known;
  }
  if (random_ == nullptr) Fail("it lacks the parameters {}", name_);
  if (rows > INT32_MAX / cols) Fail("{} by {} weights are too many for one matrix", rows, cols);
  Parameter& made =
      store_->emplace_back(Parameter{name_, Matrix(static_cast<int>(rows), static_cast<int>(cols))});
  init(made.values, *random_);
  return made;
}

Parameter& Scope::GetProduct(int64_t rows, int64_t cols, Init init) const {
  Parameter& parameter = Get(rows, cols, init);
  const Parameter::NaturalGradient usual;
  parameter.natural = {true, std::min(usual.rank_in, (parameter.cols() + 1) / 2),
                       std::min(usual.rank_out, (parameter.rows() + 1) / 2)};
  return parameter;
}

void FillUniform(MatrixView values, float range, Random& random) {
  for (int r = 0; r < values.rows(); ++r) {
    for (float& value : values.Row(r)) value = static_cast<float>(range * (2 * random.Uniform() - 1));
  }
}

}  // namespace jebena
