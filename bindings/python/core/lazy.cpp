// The base class of `certa.Array`, and the few functions from which certa/_array/ builds the array API. Types,
// operations and reductions are passed by number.
#include <nanobind/stl/complex.h>
#include <nanobind/stl/vector.h>

#include "arrays/lazy/names.hpp"
#include "certa/error.hpp"
#include "lazy_host.hpp"
#include "runtime/names.hpp"
#include "runtime/seal.hpp"

namespace certa::python {
namespace {

DType dtype_numbered(int number) { return base::name_table<DType>.at(number).value; }

/// An integer of over 64 bits can only be used as a float.
LazyScalar integer_scalar(nb::handle integer, bool may_round) {
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) {
    return value;
  }
  if (std::uint64_t large = 0; nb::try_cast(integer, large)) {
    return large;
  }
  if (!may_round) {
    throw Error(ErrorCode::invalid_input, "a Python integer does not fit in 64 bits", "Convert it with float().");
  }
  return nb::cast<double>(nb::float_(integer));
}

/// Only Python's own numbers take the precision of an array. NumPy's have types of their own.
std::optional<LazyScalar> scalar_of(nb::handle value, DType beside) {
  PyObject* const object = value.ptr();
  if (PyFloat_CheckExact(object)) {
    return PyFloat_AS_DOUBLE(object);
  }
  if (PyBool_Check(object)) {
    return object == Py_True;
  }
  if (PyLong_CheckExact(object)) {
    return integer_scalar(value, /*may_round=*/result_type(beside, DType::float32) == beside);
  }
  return PyComplex_CheckExact(object) ? std::optional<LazyScalar>(nb::cast<std::complex<double>>(value)) : std::nullopt;
}

/// Any Python operand of an operation on `beside`.
class AnyOperand {
 public:
  AnyOperand(nb::handle value, const LazyArray& beside) {
    const LazyHost& host = LazyHost::get();
    operand_.array = host.unwrap(value);
    if (operand_.array != nullptr) {
      return;
    }
    if (const std::optional<LazyScalar> scalar = scalar_of(value, beside.dtype())) {
      operand_.scalar = *scalar;
      return;
    }
    converted_ = host.front_end.coerce(value, to_string(beside.device()));
    operand_.array = &nb::cast<const LazyArray&>(converted_);
  }

  const LazyOperand& operator*() const { return operand_; }

 private:
  LazyOperand operand_{false};
  nb::object converted_;
};

/// One of the operands must be an array.
ArrayObject apply_to_two(int operation, nb::handle a, nb::handle b) {
  const LazyArray* const first = LazyHost::get().unwrap(a);
  const LazyArray& beside = first != nullptr ? *first : nb::cast<const LazyArray&>(b);
  return wrap(apply(static_cast<Operation>(operation), *AnyOperand(a, beside), *AnyOperand(b, beside)));
}

/// Makes the method of an operator. It yields to an operand for which `takes_over` is true.
nb::any operator_method(int operation, bool is_reflected, nb::handle takes_over) {
  // The function is never released, as the class that it serves is not.
  const auto method = [=, takes_over = takes_over.inc_ref()](nb::handle self, nb::handle other) -> nb::object {
    const bool is_usual =
        other.type().is(self.type()) || PyFloat_CheckExact(other.ptr()) || PyLong_CheckExact(other.ptr());
    if (!is_usual && nb::cast<bool>(takes_over(other))) {
      return nb::not_implemented();
    }
    return is_reflected ? apply_to_two(operation, other, self) : apply_to_two(operation, self, other);
  };
  // Methods of one name would be overloads of one another.
  const std::string name =
      std::string(is_reflected ? "_reflected_" : "_") + arrays::lazy::operations.at(operation).name;
  return nb::borrow<nb::any>(nb::cpp_function(method, nb::scope(nb::type<LazyArray>()), nb::name(name.c_str()),
                                              nb::is_method(), nb::arg().none()));
}

std::optional<std::int64_t> slice_bound(PyObject* bound) {
  if (bound == Py_None) {
    return std::nullopt;
  }
  // A bound beyond 64 bits is clipped, as it would be to the axis.
  const Py_ssize_t value = PyNumber_AsSsize_t(bound, nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
  return value;
}

/// Returns nothing for an array, a list or a boolean, which need Python's advanced indexing.
std::optional<Subscript> subscript_of(nb::handle key) {
  PyObject* const object = key.ptr();
  if (PyLong_CheckExact(object)) {
    return *slice_bound(object);
  }
  if (PySlice_Check(object)) {
    const auto* const slice = reinterpret_cast<PySliceObject*>(object);
    return Slice{.start = slice_bound(slice->start),
                 .stop = slice_bound(slice->stop),
                 .step = slice_bound(slice->step).value_or(1)};
  }
  if (object == Py_None) {
    return NewAxis{};
  }
  return object == Py_Ellipsis ? std::optional<Subscript>(Ellipsis{}) : std::nullopt;
}

/// Returns nothing unless every subscript is basic.
std::optional<std::vector<Subscript>> basic_subscripts(nb::handle key) {
  std::vector<Subscript> subscripts;
  for (const nb::handle item : PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key)) {
    const std::optional<Subscript> subscript = subscript_of(item);
    if (!subscript) {
      return std::nullopt;
    }
    subscripts.push_back(*subscript);
  }
  return subscripts;
}

/// A subscript that is out of range raises an error that is also an IndexError, as Python's users expect.
LazyArray sliced(const LazyArray& array, const std::vector<Subscript>& subscripts) {
  try {
    return array.slice(subscripts);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_input) {
      throw;
    }
    const nb::object raised = nb::module_::import_("certa._errors")
                                  .attr("OutOfRangeError")(name(error.code()).data(), error.message(), error.remedy());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
    throw nb::python_error();
  }
}

/// Returns None unless the key is basic. As in NumPy, one element is a copy, and anything else a view.
std::optional<ArrayObject> get_basic(const LazyArray& array, nb::handle key) {
  const std::optional<std::vector<Subscript>> subscripts = basic_subscripts(key);
  if (!subscripts) {
    return std::nullopt;
  }
  LazyArray view = sliced(array, *subscripts);
  const bool is_element = view.shape().empty() && subscripts->size() == array.shape().size();
  return wrap(is_element ? view.copy() : std::move(view));
}

/// Returns whether the key is basic, and so has been assigned to.
bool set_basic(const LazyArray& array, nb::handle key, nb::handle values) {
  const std::optional<std::vector<Subscript>> subscripts = basic_subscripts(key);
  if (subscripts) {
    sliced(array, *subscripts).assign(*AnyOperand(values, array));
  }
  return subscripts.has_value();
}

/// A row-major copy on `device`.
Array copied_to(const Array& array, Device device) {
  LazyHost& host = LazyHost::get();
  if (array.device() == device) {
    return detail::adopt(std::make_shared<detail::QuietRunner>(LazyHost::runner()), array, /*is_private=*/false)
        .evaluate()
        .array;
  }
  Array copy = array;
  if (array.device().is_cuda()) {
    host.run(array.device(), [&](Context& context) { copy = copy.to_host(context); });
  }
  if (device.is_cuda()) {
    host.run(device, [&](Context& context) { copy = copy.to_device(context); });
  }
  return copy;
}

/// The one element of `array`, on the host. Reading it leaves the rest of its buffer protected by the checksum.
Array verified_element(const LazyArray& array) {
  Array element = array.evaluate().array;
  if (element.device().is_cuda()) {
    return copied_to(element, Device::cpu());
  }
  LazyHost::get().run(element.device(),
                      [&](Context& context) { runtime::verify_now(context, "reading an element", {&element}); });
  element.set_seal(nullptr);
  return element;
}

nb::typed<nb::tuple, int, nb::ellipsis> tuple_of(const Shape& numbers) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(numbers)));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(numbers[i]).release().ptr());
  }
  return tuple;
}

void bind_array_class(nb::module_& module) {
  nb::class_<LazyArray>(module, "LazyArray", nb::is_weak_referenceable())
      .def_prop_ro("_shape", [](const LazyArray& self) { return tuple_of(self.shape()); })
      .def_prop_ro("_strides", [](const LazyArray& self) { return tuple_of(detail::strides_of(self)); })
      .def_prop_ro("_size", &LazyArray::size)
      .def_prop_ro("_dtype",
                   [](const LazyArray& self) {
                     return nb::borrow<nb::any>(LazyHost::get().front_end.dtypes[static_cast<int>(self.dtype())]);
                   })
      .def_prop_ro("_device", [](const LazyArray& self) { return to_string(self.device()); })
      .def_prop_ro("_is_writable", &detail::is_writable)
      .def("_become", [](LazyArray& self, const LazyArray& view) { self = view; })
      .def("_shares_memory_with", &LazyArray::shares_memory_with)
      .def("_get_basic", get_basic, nb::arg().none())
      .def("_set_basic", set_basic, nb::arg().none(), nb::arg().none())
      .def(
          "_assign", [](const LazyArray& self, nb::handle values) { self.assign(*AnyOperand(values, self)); },
          nb::arg().none())
      .def("_take",
           [](const LazyArray& self, const std::vector<LazyArray>& indices) { return wrap(self.take(indices)); })
      .def(
          "_put",
          [](const LazyArray& self, const std::vector<LazyArray>& indices, nb::handle values) {
            self.put(indices, *AnyOperand(values, self));
          },
          nb::arg(), nb::arg().none())
      .def("_transpose", [](const LazyArray& self, const std::vector<int>& axes) { return wrap(self.transpose(axes)); })
      .def("_reshape", [](const LazyArray& self, Shape shape) { return wrap(self.reshape(std::move(shape))); })
      .def("_broadcast_to", [](const LazyArray& self, const Shape& shape) { return wrap(self.broadcast_to(shape)); })
      .def("_with_strides", [](const LazyArray& self, const Shape& shape,
                               const Shape& strides) { return wrap(detail::with_strides(self, shape, strides)); })
      .def("_astype", [](const LazyArray& self, int dtype) { return wrap(self.astype(dtype_numbered(dtype))); })
      .def(
          "_sum", [](const LazyArray& self, const Axes& axes) { return wrap(sum(self, axes)); }, nb::arg().none())
      .def(
          "_min", [](const LazyArray& self, const Axes& axes) { return wrap(min(self, axes)); }, nb::arg().none())
      .def(
          "_max", [](const LazyArray& self, const Axes& axes) { return wrap(max(self, axes)); }, nb::arg().none())
      .def("_copy_to",
           [](const LazyArray& self, const std::string& device) {
             return wrap(detail::adopt(LazyHost::runner(), copied_to(self.evaluate().array, Device::parse(device)),
                                       /*is_private=*/true));
           })
      .def("_to_numpy", [](const LazyArray& self) { return copied_to(self.evaluate().array, Device::cpu()); })
      .def("_item", [](const LazyArray& self) { return export_array(verified_element(self)).attr("item")(); })
      .def("_share", [](const LazyArray& self) { return as_dlpack(export_array(detail::share(self))); });
}

}  // namespace

void bind_lazy(nb::module_& module) {
  bind_array_class(module);
  nb::list operations;
  for (const arrays::lazy::OperationEntry& entry : arrays::lazy::operations) {
    operations.append(entry.name);
  }
  nb::list dtypes;
  for (const base::Named<DType>& entry : base::name_table<DType>) {
    dtypes.append(entry.name);
  }
  module.attr("operation_names") = operations;
  module.attr("dtype_names") = dtypes;
  module.def("set_front_end", [](nb::object array_class, nb::list types, nb::object session_for, nb::object coerce,
                                 nb::object rules, std::string folder) {
    LazyHost::get().front_end = {.array_class = std::move(array_class),
                                 .dtypes = std::move(types),
                                 .session_for = std::move(session_for),
                                 .coerce = std::move(coerce),
                                 .rules = std::move(rules),
                                 .package_folder = std::move(folder)};
  });
  module.def("apply_to_one",
             [](int operation, const LazyArray& x) { return wrap(apply(static_cast<Operation>(operation), x)); });
  module.def("apply_to_two", apply_to_two, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("operator_method", operator_method);
  module.def("where", [](const LazyArray& condition, nb::handle a, nb::handle b) {
    return wrap(where(condition, *AnyOperand(a, condition), *AnyOperand(b, condition)));
  });
  module.def("evaluate", [](const std::vector<LazyArray>& arrays) { evaluate(arrays); });
  module.def("full", [](const std::string& device, const Shape& shape, nb::handle value, int dtype) {
    const DType type = dtype_numbered(dtype);
    return wrap(detail::full(LazyHost::runner(), Device::parse(device), shape, scalar_of(value, type).value(), type));
  });
  module.def("positions", [](const std::string& device, const Shape& shape) {
    return wrap(detail::positions(LazyHost::runner(), Device::parse(device), shape));
  });
  module.def("copy_from", [](nb::handle source, const std::string& device) {
    return wrap(
        detail::adopt(LazyHost::runner(), copied_to(any_input_of(source), Device::parse(device)), /*is_private=*/true));
  });
  module.def("share_from", [](nb::handle source, bool is_writable) {
    return wrap(detail::adopt(LazyHost::runner(), any_input_of(source), /*is_private=*/false, is_writable));
  });
  module.def("adopt_result", [](nb::handle result) {
    const Array* const resident = on_gpu(result);
    return wrap(
        detail::adopt(LazyHost::runner(), resident != nullptr ? *resident : any_input_of(result), /*is_private=*/true));
  });
}

}  // namespace certa::python
