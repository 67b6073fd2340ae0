use gpu_range::{Color, counter, gpu_range, mark, scoped_range};

const LABEL: &str = "label";
const SHADE: Color = Color::hex(0x336699);

#[gpu_range()]
fn empty_list() {}

#[gpu_range("x", color = " Dark Orange ", fields(a = 1,),)]
fn trailing_commas() {}

#[gpu_range(LABEL, color = SHADE, group = LABEL)]
fn constants() {}

fn main() {
    (empty_list(), trailing_commas(), constants());
    let (batch, width, r#type) = (1_u8, 4, 2);
    mark!("{{literal}}", color = "#F80");
    mark!("{:width$} {n:.*} {0}", batch, 2, n = 0.5, color = 0xFF_76_B9_00_u32);
    mark!(concat!("a", "b"), fields(r#type, "dotted.name" = 1, %batch));
    counter!("batch", batch,);
    scoped_range!({},);
    // The type of `best` is not known yet where the label uses it.
    let mut best = None;
    mark!("{best:?}");
    best = Some(String::new());
    drop(best);
}
