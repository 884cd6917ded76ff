from confaudit.cli import main

main(prog_name="confaudit")
