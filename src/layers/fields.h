// The fields of a component in a file. One description of them serves both reading and writing.
#pragma once

#include <array>

#include "base/encoding.h"
#include "engine/parameters.h"
#include "matrix/matrix_io.h"

namespace jebena {

class Fields {
 public:
  using Pairs = std::vector<std::array<int, 2>>;

  explicit Fields(Reader& in) : in_(&in) {}
  explicit Fields(Writer& out) : out_(&out) {}

  bool reading() const { return in_ != nullptr; }
  // Whether the field comes next; in writing, `written`.
  bool Has(const char* token, bool written) { return reading() ? in_->PeekToken() == token : written; }

  template <class... T>
  void Always(const std::string& token, T&... values) {
    reading() ? in_->Expect(token) : static_cast<void>(out_->Token(token));
    ((reading() ? Read(values) : Write(values)), ...);
  }

  // Older files lack the field.
  template <class... T>
  void Newer(const char* token, T&... values) {
    if (Has(token, true)) Always(token, values...);
  }

  // Files leave the field out when it has its usual value.
  template <class T>
  void Unless(const char* token, T& value, std::type_identity_t<T> usual) {
    if (Has(token, value != usual)) Always(token, value);
  }

  // A token that stands for true.
  void Flag(const char* token, bool& value) {
    if ((value = Has(token, value))) Always(token);
  }

  // A field that is supported at one value only.
  template <class T>
  void Fixed(const char* token, T supported, bool written) {
    T value = supported;
    if (Has(token, written)) Always(token, value);
    if (value != supported) Fail("{} {} is not supported", token, value);
  }

  // Stands for a parameter's usual fields if it has weights of a byte each; returns whether it has.
  bool Int8(Parameter& p);

 private:
  void Read(int& x) { x = in_->Int(); }
  void Read(float& x) { x = in_->Float(); }
  void Read(double& x) { x = in_->Double(); }
  void Read(bool& x) { x = in_->Bool(); }
  void Read(std::string& x) { x = in_->Token(); }
  void Read(Matrix& x) { x = ReadMatrix(*in_); }
  void Read(std::vector<float>& x) { x = ReadVector(*in_); }
  void Read(std::vector<int>& x) { x = in_->IntList(); }
  void Read(Pairs& x);
  void Write(int x) { out_->Int(x); }
  void Write(float x) { out_->Float(x); }
  void Write(double x) { out_->Double(x); }
  void Write(bool x) { out_->Bool(x); }
  void Write(const std::string& x) { out_->Token(x); }
  void Write(const Matrix& x) { WriteMatrix(*out_, x); }
  void Write(const std::vector<float>& x) { WriteVector(*out_, x); }
  void Write(const std::vector<int>& x) { out_->IntList(x); }
  void Write(const Pairs& x);

  Reader* in_ = nullptr;
  Writer* out_ = nullptr;
};

}  // namespace jebena
