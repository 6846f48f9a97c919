//! Colours, and arithmetic on them.

/// An opaque sRGB colour, whose bytes in memory are red, green, blue and 255.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Color(u32);

impl Color {
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Color {
        Color(u32::from_ne_bytes([red, green, blue, 255]))
    }

    pub const fn hex(rgb: u32) -> Color {
        Color::rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
    }

    /// Parses `#rrggbb`.
    pub fn parse(text: &str) -> Option<Color> {
        let digits = text.strip_prefix('#')?;
        if digits.len() != 6 {
            return None;
        }
        u32::from_str_radix(digits, 16).ok().map(Color::hex)
    }

    /// Formats the colour as `#rrggbb`.
    pub fn to_hex(self) -> String {
        let [red, green, blue] = self.channels();
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    pub fn channels(self) -> [u8; 3] {
        let [red, green, blue, _] = self.0.to_ne_bytes();
        [red, green, blue]
    }

    /// Converts from OKLCH, the polar form of Oklab (Ottosson 2020), in which equal steps look
    /// equal. `hue` is in degrees.
    pub fn oklch(lightness: f32, chroma: f32, hue: f32) -> Color {
        let a = chroma * hue.to_radians().cos();
        let b = chroma * hue.to_radians().sin();
        // The responses of the eye's long, medium and short cones.
        let l = (lightness + 0.396_338 * a + 0.215_804 * b).powi(3);
        let m = (lightness - 0.105_561 * a - 0.063_854 * b).powi(3);
        let s = (lightness - 0.089_484 * a - 1.291_486 * b).powi(3);
        Color::rgb(
            srgb_from_linear(4.076_742 * l - 3.307_712 * m + 0.230_970 * s),
            srgb_from_linear(-1.268_438 * l + 2.609_757 * m - 0.341_319 * s),
            srgb_from_linear(-0.004_196 * l - 0.703_419 * m + 1.707_615 * s),
        )
    }

    /// Returns the colour that is `weight` 256ths of the way to `other`.
    #[inline(always)]
    pub fn blend(self, other: Color, weight: u32) -> Color {
        // With every other byte masked out, one multiplication blends two channels.
        const EVEN_BYTES: u32 = 0x00FF_00FF;
        let blend = |a: u32, b: u32| (a & EVEN_BYTES) * (256 - weight) + (b & EVEN_BYTES) * weight;
        let even = (blend(self.0, other.0) >> 8) & EVEN_BYTES;
        let odd = blend(self.0 >> 8, other.0 >> 8) & !EVEN_BYTES;
        Color(even | odd)
    }

    /// Returns the distance in Oklab. Black is 1 from white.
    pub fn distance(self, other: Color) -> f32 {
        let squares = self.oklab().into_iter().zip(other.oklab()).map(|(a, b)| (a - b).powi(2));
        squares.sum::<f32>().sqrt()
    }

    fn oklab(self) -> [f32; 3] {
        let [red, green, blue] = self.channels().map(linear_from_srgb);
        let l = (0.412_221 * red + 0.536_333 * green + 0.051_446 * blue).cbrt();
        let m = (0.211_903 * red + 0.680_700 * green + 0.107_397 * blue).cbrt();
        let s = (0.088_302 * red + 0.281_719 * green + 0.629_979 * blue).cbrt();
        [
            0.210_454 * l + 0.793_618 * m - 0.004_072 * s,
            1.977_998 * l - 2.428_592 * m + 0.450_594 * s,
            0.025_904 * l + 0.782_772 * m - 0.808_676 * s,
        ]
    }

    /// Returns the WCAG contrast ratio. Text needs 4.5.
    pub fn contrast(self, other: Color) -> f32 {
        let a = self.luminance() + 0.05;
        let b = other.luminance() + 0.05;
        a.max(b) / a.min(b)
    }

    fn luminance(self) -> f32 {
        let [red, green, blue] = self.channels().map(linear_from_srgb);
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

fn srgb_from_linear(linear: f32) -> u8 {
    let gamma =
        if linear > 0.003_131 { 1.055 * linear.powf(1.0 / 2.4) - 0.055 } else { 12.92 * linear };
    (gamma * 255.0).round() as u8
}

fn linear_from_srgb(channel: u8) -> f32 {
    let gamma = f32::from(channel) / 255.0;
    if gamma > 0.04045 { ((gamma + 0.055) / 1.055).powf(2.4) } else { gamma / 12.92 }
}
