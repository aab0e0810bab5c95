//! Decimals that fit in the spare pointer of a QuickJS object, so that one costs a single allocation.
//!
//! This uses QuickJS's own interface: written in JavaScript, rounding a product took over three times as long.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::{null_mut, without_provenance_mut};

use penstock_sdk::prelude::*;
use rquickjs::qjs::{self, JSClassID, JSContext, JSValue};
use rquickjs::{Ctx, Function, Object, Value as Js};

use super::MAX_SAFE_INTEGER;
use super::arithmetic::{Argument, MAX_SCALE, METHODS, Outcome};

/// The class of such objects in one runtime.
#[derive(Clone, Copy)]
pub struct Packed(JSClassID);

/// The units, then seven bits of scale, then a set bit so that it is never null.
fn pack(Decimal { units, scale }: Decimal) -> Option<usize> {
    let fits = units.unsigned_abs() <= MAX_SAFE_INTEGER as u128 && scale <= MAX_SCALE;
    fits.then(|| isize::try_from((units << 8) | (i128::from(scale) << 1) | 1).ok())?.map(isize::cast_unsigned)
}

impl Packed {
    /// Makes the class, and gives its prototype.
    pub fn register<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
        let (prototype, raw, mut class) = (Object::new(ctx.clone())?, ctx.as_raw().as_ptr(), 0);
        let class_name = c"Decimal".as_ptr();
        let definition = qjs::JSClassDef { class_name, finalizer: None, gc_mark: None, call: None, exotic: null_mut() };
        // SAFETY: the context is alive and locked. QuickJS copies the definition, and takes the new reference.
        unsafe {
            let runtime = qjs::JS_GetRuntime(raw);
            if qjs::JS_NewClass(runtime, qjs::JS_NewClassID(runtime, &raw mut class), &raw const definition) < 0 {
                return Err(rquickjs::Error::Allocation.into());
            }
            qjs::JS_SetClassProto(raw, class, qjs::JS_DupValue(raw, prototype.as_raw()));
        }
        ctx.store_userdata(class).map_err(|_| rquickjs::Error::Unknown)?;
        Ok(prototype)
    }

    pub fn of(ctx: &Ctx<'_>) -> Self {
        Self(*ctx.userdata::<JSClassID>().expect("the class is registered"))
    }

    /// `None` if it does not fit.
    #[inline]
    pub fn object<'js>(self, ctx: &Ctx<'js>, decimal: Decimal) -> Option<rquickjs::Result<Js<'js>>> {
        let bits = pack(decimal)?;
        // SAFETY: the class is this context's, and `Js` takes over the new reference.
        let object = unsafe { Js::from_raw(ctx.clone(), self.allocate(ctx.as_raw().as_ptr(), bits)) };
        Some(if object.is_exception() { Err(rquickjs::Error::Exception) } else { Ok(object) })
    }

    #[inline]
    pub fn decimal(self, value: &Js<'_>) -> Option<Decimal> {
        // SAFETY: `value` keeps the raw one alive.
        unsafe { self.unpack(value.as_raw()) }
    }

    /// One of [`METHODS`] as a function, which calls `otherwise` for what it declines.
    pub fn method<'js>(self, name: &str, otherwise: &Function<'js>) -> Result<Js<'js>> {
        let index = METHODS.iter().position(|(known, _)| *known == name).ok_or(rquickjs::Error::Unknown)?;
        let (ctx, mut data) = (otherwise.ctx(), [otherwise.as_raw(), qjs::JS_MKVAL(qjs::JS_TAG_INT, index as i32)]);
        // SAFETY: QuickJS takes references of its own to the two values, and `Js` takes over the one to the function.
        let function = unsafe {
            let made =
                qjs::JS_NewCFunctionData(ctx.as_raw().as_ptr(), Some(call), 0, self.0 as c_int, 2, data.as_mut_ptr());
            Js::from_raw(ctx.clone(), made)
        };
        if function.is_exception() { Err(rquickjs::Error::Exception.into()) } else { Ok(function) }
    }

    /// # Safety
    /// `ctx` is the live context that the class is registered in.
    unsafe fn allocate(self, ctx: *mut JSContext, bits: usize) -> JSValue {
        // SAFETY: the class has no finalizer or marker, so nothing follows the pointer. Setting it on an exception
        // does nothing.
        unsafe {
            let object = qjs::JS_NewObjectClass(ctx, self.0);
            qjs::JS_SetOpaque(object, without_provenance_mut(bits));
            object
        }
    }

    /// # Safety
    /// `value` is alive.
    unsafe fn unpack(self, value: JSValue) -> Option<Decimal> {
        // SAFETY: it takes any value, and gives null for one of another class.
        let bits = unsafe { qjs::JS_GetOpaque(value, self.0) }.addr().cast_signed();
        (bits != 0).then_some(Decimal { units: (bits >> 8) as i128, scale: bits as u8 >> 1 })
    }

    /// # Safety
    /// `value` is alive in `ctx`.
    unsafe fn argument(self, ctx: *mut JSContext, value: JSValue) -> Argument {
        // SAFETY: each value is read as what its tag says, and the text is freed after its last use.
        unsafe {
            match qjs::JS_VALUE_GET_NORM_TAG(value) {
                qjs::JS_TAG_OBJECT => self.unpack(value).map_or(Argument::Other, Argument::Number),
                qjs::JS_TAG_INT => Argument::Number(Decimal { units: qjs::JS_VALUE_GET_INT(value).into(), scale: 0 }),
                qjs::JS_TAG_FLOAT64 => Argument::of_float(qjs::JS_VALUE_GET_FLOAT64(value)),
                qjs::JS_TAG_UNDEFINED => Argument::Absent,
                qjs::JS_TAG_STRING => {
                    let mut length = 0;
                    let text = qjs::JS_ToCStringLen(ctx, &raw mut length, value);
                    if text.is_null() {
                        return Argument::Other;
                    }
                    let argument = Argument::of_text(std::slice::from_raw_parts(text.cast(), length));
                    qjs::JS_FreeCString(ctx, text);
                    argument
                }
                _ => Argument::Other,
            }
        }
    }
}

unsafe extern "C" fn call(
    ctx: *mut JSContext,
    this: JSValue,
    count: c_int,
    values: *mut JSValue,
    class: c_int,
    data: *mut JSValue,
) -> JSValue {
    // SAFETY: QuickJS passes `count` live values, and the class and two values that `Packed::method` gave it.
    unsafe {
        let (packed, mut given) = (Packed(class as JSClassID), [Argument::Absent; 4]);
        given[0] = packed.unpack(this).map_or(Argument::Other, Argument::Number);
        for (index, argument) in given[1..].iter_mut().take(count as usize).enumerate() {
            *argument = packed.argument(ctx, *values.add(index));
        }
        let (_, method) = METHODS[qjs::JS_VALUE_GET_INT(*data.add(1)) as usize];
        let result = method(given).and_then(|outcome| match outcome {
            Outcome::Decimal(decimal) => pack(decimal).map(|bits| packed.allocate(ctx, bits)),
            Outcome::Number(number) => Some(qjs::JS_NewFloat64(number)),
            Outcome::Truth(truth) => Some(if truth { qjs::JS_TRUE } else { qjs::JS_FALSE }),
        });
        result.unwrap_or_else(|| qjs::JS_Call(ctx, *data, this, count, values))
    }
}
