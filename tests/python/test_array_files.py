"""The command reads back what NumPy, pandas and SciPy themselves write."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.io

REAL = np.random.default_rng(1).normal(size=(4, 3)) * 1000
GAPS = np.where(np.eye(4, 3) == 1, np.nan, REAL) * [[np.nan], [1], [1], [1]]
WHOLE = REAL.astype(np.int64)
DATES = pd.date_range("2026-03-16", periods=4)

# Each has the file's name, the array, its writer and any options.
WRITERS = {
    "savetxt": ("a.txt", GAPS, np.savetxt),
    "savetxt integers": ("a.txt", WHOLE, lambda path, x: np.savetxt(path, x, fmt="%d")),
    "savetxt with a header": ("a.txt.gz", REAL, lambda path, x: np.savetxt(path, x, header="a b c")),
    "save float16": ("a.npy", REAL.astype(np.float16), np.save),
    "savez": ("a.npz", REAL.T, np.savez),
    "savez_compressed": ("a.npz", WHOLE, np.savez_compressed),
    "mmwrite unsigned": ("a.mtx", abs(WHOLE).astype(np.uint32), scipy.io.mmwrite),
    "frame": ("a.csv", GAPS, lambda path, x: pd.DataFrame(x).to_csv(path)),
    "frame of integers": ("a.zip", WHOLE, lambda path, x: pd.DataFrame(x).to_csv(path)),
    "frame of masks": ("a.csv", REAL > 0, lambda path, x: pd.DataFrame(x).to_csv(path)),
    "frame by date": ("a.csv", GAPS, lambda path, x: pd.DataFrame(x, DATES, list("abc")).to_csv(path)),
    "frame by date, unnamed": ("a.csv", GAPS, lambda path, x: pd.DataFrame(x, DATES).to_csv(path)),
    "frame with dates across": ("a.csv", REAL.T, lambda path, x: pd.DataFrame(x, columns=DATES).to_csv(path)),
    "frame in German": ("a.csv", GAPS, lambda path, x: pd.DataFrame(x).to_csv(path, sep=";", decimal=",")),
    "frame in UTF-16": ("a.tsv", REAL, lambda path, x: pd.DataFrame(x).to_csv(path, sep="\t", encoding="utf-16")),
    "frame with no index": (
        "a.csv",
        GAPS,
        lambda path, x: pd.DataFrame(x).to_csv(path, index=False),
        "--header=yes",
        "--empty-rows=nan",
    ),
    "series": ("a.csv.gz", GAPS[:, :1], lambda path, x: pd.Series(x[:, 0]).to_csv(path)),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_an_array_is_read_as_it_was_written(writer, tmp_path, command):
    name, array, write, *options = WRITERS[writer]
    write(tmp_path / name, array)
    # Sorting copies values exactly. Along both axes, it also shows the row and the column of each.
    for axis in (0, 1):
        line = [command, "sort", name, f"--axis={axis}", "-o", "sorted.npy", "--device=cpu", *options]
        ran = subprocess.run(line, cwd=tmp_path, text=True, capture_output=True)
        assert ran.returncode == 0, ran.stderr
        result = np.load(tmp_path / "sorted.npy")
        assert result.shape == array.shape
        np.testing.assert_array_equal(result, np.sort(array, axis))


def test_complex_text_from_numpy_is_read(tmp_path, command):
    array = REAL + 1j * REAL[::-1]
    np.savetxt(tmp_path / "a.txt", array)
    np.savetxt(tmp_path / "identity.txt", np.eye(3))
    line = [command, "matmul", "a.txt", "identity.txt", "-o", "b.npy", "--device=cpu"]
    subprocess.run(line, cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), array)
