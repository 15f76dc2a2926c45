"""English sentences with Brazilian Portuguese references, all model-written, for the real students."""

PAIRS = [
    ("The museum is closed on Mondays.", "O museu fica fechado às segundas-feiras."),
    ("My brother lives in a small house near the river.", "Meu irmão mora em uma casa pequena perto do rio."),
    ("We need more time to finish the project.", "Precisamos de mais tempo para terminar o projeto."),
    ("The doctor said that she should drink more water.", "O médico disse que ela deveria beber mais água."),
    ("I forgot my keys in the kitchen.", "Esqueci minhas chaves na cozinha."),
    ("How much does a ticket to the airport cost?", "Quanto custa uma passagem para o aeroporto?"),
    (
        "The children did not go to school because of the rain.",
        "As crianças não foram à escola por causa da chuva.",
    ),
    ("This book is more interesting than the film.", "Este livro é mais interessante do que o filme."),
    (
        "The government announced new measures to reduce pollution in large cities.",
        "O governo anunciou novas medidas para reduzir a poluição nas grandes cidades.",
    ),
    (
        "Scientists have discovered a new species of fish at the bottom of the ocean.",
        "Cientistas descobriram uma nova espécie de peixe no fundo do oceano.",
    ),
    (
        "If you have any questions about your order, send us a message and we will answer tomorrow.",
        "Se você tiver alguma dúvida sobre o seu pedido, envie-nos uma mensagem e responderemos amanhã.",
    ),
    (
        "Although prices rose last year, most families continued to buy the same products.",
        "Embora os preços tenham subido no ano passado, a maioria das famílias continuou a comprar os mesmos "
        "produtos.",
    ),
]
SENTENCES = {"en": [english for english, _ in PAIRS], "pt": [portuguese for _, portuguese in PAIRS]}
