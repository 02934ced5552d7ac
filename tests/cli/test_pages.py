PAGE = b"<title>Hale & Hart</title><p>Our attorneys handle divorce, custody and injury lawsuits in court."
COLUMNS = (
    "input domain status topic confidence best_guess subtopic topics kinds risks evidence error"
)


def test_files_and_standard_input(sitekind_cli, tmp_path):
    (tmp_path / "hale.com.html").write_bytes(PAGE)
    done = sitekind_cli("pages", "hale.com.html", "-", stdin=b"%PDF-1.4")
    first, second = done.rows()
    assert list(first) == COLUMNS.split()
    assert (first["input"], first["domain"], first["topic"], first["kinds"].split("|")[0]) == (
        "hale.com.html",
        "hale.com",
        "legal",
        "org",
    )
    assert (second["input"], second["error"]) == ("'-", "not_html")
    assert "1 with a topic, 0 unsure, 1 errors" in done.message
    assert "status: live" in done.message


def test_a_table_keeps_its_columns(sitekind_cli, tmp_path):
    rows = "Our sites\n\nid;Domain;Title;description\n7;hale.com;Hale;Attorneys for divorce, custody and injury lawsuits\n8;smithveterinary.com;;\n"
    (tmp_path / "sites.csv").write_text(rows)
    first, second = sitekind_cli("pages", "sites.csv").rows()
    assert (first["id"], first["Domain"], first["topic"], first["evidence"]) == (
        "7",
        "hale.com",
        "legal",
        "page",
    )
    assert (second["status"], second["topic"], second["evidence"]) == ("empty", "pets", "name")


def test_output_inside_the_folder_is_not_an_input(sitekind_cli, tmp_path):
    (tmp_path / "a.html").write_bytes(PAGE)
    for _ in range(2):
        sitekind_cli("pages", ".", "-o", "out.csv")
        assert len((tmp_path / "out.csv").read_text().splitlines()) == 2
    done = sitekind_cli("pages", ".", "-o", "a.html", "--format", "csv")
    assert (done.returncode, (tmp_path / "a.html").read_bytes()) == (2, PAGE)
