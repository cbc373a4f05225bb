from tests.readers.fuzz import check, damaged_file


def test_damaged_files_are_read_soundly_or_refused(tmp_path):
    accepted = [check(damaged_file(seed, tmp_path, workbook_share=0.005)) for seed in range(500)]
    assert 50 < accepted.count(0) < 450
