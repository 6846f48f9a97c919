//! A table as a Parquet file, a row group at a time.

use crate::analysis::query::ColumnHeader;
use crate::analysis::{Row, Table};
use crate::model::Value;
use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use std::io::{self, Write};
use std::sync::Arc;

const ROWS_PER_GROUP: usize = 1 << 15;

pub(super) struct ParquetWriter<W: Write + Send> {
    /// It is taken when the first page has given the columns.
    out: Option<W>,
    file: Option<SerializedFileWriter<W>>,
    columns: Vec<ColumnHeader>,
    rows: Vec<Row>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(out: W) -> ParquetWriter<W> {
        ParquetWriter { out: Some(out), file: None, columns: Vec::new(), rows: Vec::new() }
    }

    pub fn page(&mut self, table: &Table) -> io::Result<()> {
        if let Some(out) = self.out.take() {
            self.columns.clone_from(&table.columns);
            let properties =
                WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            self.file =
                Some(SerializedFileWriter::new(out, schema(&self.columns)?, Arc::new(properties))?);
        }
        self.rows.extend_from_slice(&table.rows);
        if self.rows.len() >= ROWS_PER_GROUP {
            self.write_group()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_group()?;
        self.file.map(SerializedFileWriter::close).transpose()?;
        Ok(())
    }

    fn write_group(&mut self) -> Result<()> {
        let Some(file) = self.file.as_mut().filter(|_| !self.rows.is_empty()) else {
            return Ok(());
        };
        let mut group = file.next_row_group()?;
        for (position, header) in self.columns.iter().enumerate() {
            let Some(mut writer) = group.next_column()? else { break };
            // The column after the values holds the row's named fields.
            let cell_of = |row: &Row| {
                row.values.get(position).cloned().unwrap_or_else(|| row.fields_text().into())
            };
            let cells: Vec<Value> = self.rows.iter().map(cell_of).collect();
            match physical_type(header) {
                PhysicalType::BYTE_ARRAY => {
                    write_cells::<ByteArrayType>(&mut writer, &cells, |cell| {
                        Some(ByteArray::from(cell.to_string().into_bytes()))
                    })
                }
                PhysicalType::DOUBLE => {
                    write_cells::<DoubleType>(&mut writer, &cells, Value::as_f64)
                }
                _ => write_cells::<Int64Type>(&mut writer, &cells, whole_number),
            }?;
            writer.close()?;
        }
        group.close()?;
        self.rows.clear();
        Ok(())
    }
}

fn physical_type(header: &ColumnHeader) -> PhysicalType {
    if header.unit.is_text() {
        PhysicalType::BYTE_ARRAY
    } else if header.is_real {
        PhysicalType::DOUBLE
    } else {
        PhysicalType::INT64
    }
}

fn schema(columns: &[ColumnHeader]) -> Result<Arc<Type>> {
    let field_of = |header: &ColumnHeader| {
        Type::primitive_type_builder(&header.key, physical_type(header))
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(header.unit.is_text().then_some(LogicalType::String))
            .build()
            .map(Arc::new)
    };
    let fields = columns.iter().map(field_of).collect::<Result<_>>()?;
    Type::group_type_builder("report").with_fields(fields).build().map(Arc::new)
}

fn whole_number(cell: &Value) -> Option<i64> {
    match *cell {
        Value::Number(number) => number.try_into().ok(),
        Value::Signed(number) => Some(number),
        _ => None,
    }
}

fn write_cells<T: DataType>(
    writer: &mut SerializedColumnWriter,
    cells: &[Value],
    convert: impl Fn(&Value) -> Option<T::T>,
) -> Result<()> {
    let is_present = |cell: &&Value| **cell != Value::Missing;
    let too_large = |cell| {
        ParquetError::General(format!("{cell} does not fit in 64 bits, but CSV would hold it"))
    };
    let values =
        cells.iter().filter(is_present).map(|cell| convert(cell).ok_or_else(|| too_large(cell)));
    let levels: Vec<i16> = cells.iter().map(|cell| is_present(&cell).into()).collect();
    writer.typed::<T>().write_batch(&values.collect::<Result<Vec<_>>>()?, Some(&levels), None)?;
    Ok(())
}
