//! Our types as Parquet's, and Parquet's primitive types as ours.

use std::sync::Arc;

use parquet::{
    basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical},
    errors::Result,
    schema::types::{Type, TypePtr},
};

use super::kind::{Kind, Unit};

pub fn root(columns: &[(String, Kind)]) -> Result<Type> {
    Type::group_type_builder("schema").with_fields(fields(columns)?).build()
}

fn fields(fields: &[(String, Kind)]) -> Result<Vec<TypePtr>> {
    fields.iter().map(|(name, kind)| field(name, kind, Repetition::OPTIONAL)).collect()
}

pub fn field(name: &str, kind: &Kind, repetition: Repetition) -> Result<TypePtr> {
    let group = |name, repetition, logical, fields| {
        let builder = Type::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
        builder.with_fields(fields).build().map(Arc::new)
    };
    let primitive = |physical, logical| {
        Type::primitive_type_builder(name, physical).with_repetition(repetition).with_logical_type(logical)
    };
    let time_unit = |unit| [TimeUnit::MILLIS, TimeUnit::MICROS, TimeUnit::NANOS][unit as usize];
    let builder = match *kind {
        Kind::List(ref item) => {
            let list = group("list", Repetition::REPEATED, None, vec![field("element", item, Repetition::OPTIONAL)?])?;
            return group(name, repetition, Some(LogicalType::List), vec![list]);
        }
        Kind::Map(ref pair) => {
            let pair =
                vec![field("key", &pair[0], Repetition::REQUIRED)?, field("value", &pair[1], Repetition::OPTIONAL)?];
            let pairs = group("key_value", Repetition::REPEATED, None, pair)?;
            return group(name, repetition, Some(LogicalType::Map), vec![pairs]);
        }
        Kind::Struct(ref members) => return group(name, repetition, None, fields(members)?),
        Kind::Bool => primitive(Physical::BOOLEAN, None),
        Kind::Int { bits, signed } => {
            let physical = if bits == 64 { Physical::INT64 } else { Physical::INT32 };
            primitive(physical, (bits < 32 || !signed).then(|| LogicalType::integer(bits as i8, signed)))
        }
        Kind::Float32 => primitive(Physical::FLOAT, None),
        Kind::Float64 => primitive(Physical::DOUBLE, None),
        Kind::Decimal { precision, scale } => {
            primitive(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::decimal(scale.into(), precision.into())))
                .with_length(decimal_bytes(precision) as i32)
                .with_precision(precision.into())
                .with_scale(scale.into())
        }
        Kind::String => primitive(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Kind::Json => primitive(Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        Kind::Binary => primitive(Physical::BYTE_ARRAY, None),
        Kind::Uuid => primitive(Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::Uuid)).with_length(16),
        Kind::Date => primitive(Physical::INT32, Some(LogicalType::Date)),
        Kind::Time(unit) => {
            let physical = if unit == Unit::Milli { Physical::INT32 } else { Physical::INT64 };
            primitive(physical, Some(LogicalType::time(false, time_unit(unit))))
        }
        Kind::Timestamp { unit, utc } => primitive(Physical::INT64, Some(LogicalType::timestamp(utc, time_unit(unit)))),
    };
    builder.build().map(Arc::new)
}

/// The fewest bytes that hold so many digits and a sign.
pub fn decimal_bytes(precision: u8) -> usize {
    ((f64::from(precision) * std::f64::consts::LOG2_10 + 1.0) / 8.0).ceil() as usize
}

/// Older files have only a converted type, and the parquet crate derives one from a logical type where it can.
pub fn kind_of(primitive: &Type) -> Kind {
    let unit = |unit| match unit {
        TimeUnit::MILLIS => Unit::Milli,
        TimeUnit::MICROS => Unit::Micro,
        TimeUnit::NANOS => Unit::Nano,
    };
    let (info, int) = (primitive.get_basic_info(), |bits, signed| Kind::Int { bits, signed });
    match (info.logical_type_ref(), info.converted_type(), primitive.get_physical_type()) {
        (Some(LogicalType::Time(time)), ..) => Kind::Time(unit(time.unit)),
        (Some(LogicalType::Timestamp(at)), ..) => Kind::Timestamp { unit: unit(at.unit), utc: at.is_adjusted_to_u_t_c },
        (Some(LogicalType::Uuid), ..) => Kind::Uuid,
        (Some(LogicalType::Float16), ..) | (.., Physical::FLOAT) => Kind::Float32,
        (Some(LogicalType::Unknown), ..) | (_, ConvertedType::UTF8 | ConvertedType::ENUM, _) => Kind::String,
        (_, ConvertedType::JSON, _) => Kind::Json,
        (_, ConvertedType::DECIMAL, _) => {
            Kind::decimal(primitive.get_precision(), primitive.get_scale()).unwrap_or(Kind::Binary)
        }
        (_, ConvertedType::DATE, _) => Kind::Date,
        (_, ConvertedType::TIME_MILLIS, _) => Kind::Time(Unit::Milli),
        (_, ConvertedType::TIME_MICROS, _) => Kind::Time(Unit::Micro),
        (_, ConvertedType::TIMESTAMP_MILLIS, _) => Kind::Timestamp { unit: Unit::Milli, utc: true },
        (_, ConvertedType::TIMESTAMP_MICROS, _) => Kind::Timestamp { unit: Unit::Micro, utc: true },
        (_, ConvertedType::INT_8, _) => int(8, true),
        (_, ConvertedType::INT_16, _) => int(16, true),
        (_, ConvertedType::UINT_8, _) => int(8, false),
        (_, ConvertedType::UINT_16, _) => int(16, false),
        (_, ConvertedType::UINT_32, _) => int(32, false),
        (_, ConvertedType::UINT_64, _) => int(64, false),
        (.., Physical::BOOLEAN) => Kind::Bool,
        (.., Physical::INT32) => int(32, true),
        (.., Physical::INT64) => int(64, true),
        // Spark's timestamps, which have microseconds and may lie outside the years that nanoseconds reach.
        (.., Physical::INT96) => Kind::Timestamp { unit: Unit::Micro, utc: false },
        (.., Physical::DOUBLE) => Kind::Float64,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Kind::Binary,
    }
}
