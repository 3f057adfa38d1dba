//! Small faults for Mata files.

use fastrand::Rng;

fn letter(rng: &mut Rng, like: &str) -> String {
    like.chars()
        .map(|own| if own == '#' || rng.u8(..3) > 0 { own } else { rng.choice(['0', '1', '-']).unwrap() })
        .collect()
}

/// Drops, adds or changes an edge, or flips whether a state is final. The file stays well-formed.
pub fn automaton(rng: &mut Rng, text: &str) -> String {
    let mut lines: Vec<Vec<String>> = text.lines().map(|line| line.split(' ').map(str::to_owned).collect()).collect();
    let is_edge = |line: &Vec<String>| line.len() == 3 && !line[0].starts_with(['%', '#']);
    let edges: Vec<usize> = (0..lines.len()).filter(|&line| is_edge(&lines[line])).collect();
    let (Some(&at), Some(&other)) = (rng.choice(&edges), rng.choice(&edges)) else { return text.to_owned() };
    let state = lines[other][2].clone();
    match rng.u8(..5) {
        0 => _ = lines.remove(at),
        1 => lines.push(vec![lines[at][0].clone(), letter(rng, &lines[other][1]), state]),
        2 => lines[at][1] = letter(rng, &lines[at][1]),
        3 => lines[at][2] = state,
        _ => {
            let accepting = lines.iter_mut().find(|line| line[0] == "%Final").unwrap();
            if accepting.contains(&state) { accepting.retain(|own| *own != state) } else { accepting.push(state) }
        }
    }
    lines.iter().map(|line| line.join(" ") + "\n").collect()
}
