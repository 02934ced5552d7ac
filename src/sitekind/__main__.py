from sitekind.cli import main

main()
