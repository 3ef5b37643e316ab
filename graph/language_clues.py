"""The words and letters that tell one language from another in a short question.

Names and values cross languages freely ("How did 华东 do?"), so only the words of grammar and the
everyday words of analysis are listed. Words in Latin letters are listed without their accents.
"""

import re

from tools.text import word_set

ENGLISH_GRAMMAR = word_set(
    """the what which who whom whose how when why where is are was were did does of for by and about
    show list from with only now compare this that these those it its they them their there we our
    my you your have had can could would should many much most each every any all than then give
    tell please thanks thank to on at between without same instead again not be been but if"""
)
ENGLISH = word_set(
    """help tables new forget schedules notes yes sales revenue customer customers order orders
    product products month months monthly year years yearly week weekly day days daily quarter last
    latest first next today yesterday average count sum number rows users price chart trend highest
    lowest best worst more less sort group amount employees country growth share explain
    invoice invoices active overdue refunds signups subscriptions exclude include profit costs"""
)
# These are also words of other languages, which rules out Spanish and nothing more.
NOT_SPANISH = word_set("in per do as an or i")

# None of these is an everyday word of English, Portuguese, Italian or French.
SPANISH = word_set(
    """el los las unos unas y hay fue fueron cual cuales cuanto cuanta cuantos cuantas quien
    quienes cuando donde muestra muestrame muestralo muestralos muestre dame dime quiero
    necesito puedes puede tiene tienen tenemos tuvo tuvimos hubo hace haz hazme hizo hicimos
    estan ahora hoy ayer ventas venta vendio vendimos vendieron ingresos ingreso ganancia
    ganancias productos producto precio precios promedio cantidad empleados empleado tienda
    tiendas ciudad ciudades regiones sucursal sucursales proveedor proveedores tabla tablas
    datos mejor mejores peor peores mayor mayores mismo misma otro otra otros otras nuevo nueva
    nuevos nuevas pasado pasada primer primeros primeras hasta segun muy tambien pero nuestro
    nuestra nuestros nuestras gracias hola ayuda consola olvidar olvida informe reporte mensual
    mensuales desglose desglosa cuenta cuentas importe porcentaje deuda sueldo sueldos
    ellos ellas eso esto esos esas estos enero febrero mayo junio julio septiembre octubre
    noviembre diciembre lunes martes miercoles jueves viernes avisame resumen ninguna ningun
    llevamos sin facturacion facturamos pendiente pendientes tiempo viaje viajes articulo
    articulos linea lineas tasa tasas cobros cobrar presupuesto ahorro ingresaron anade ponlo
    excluye incluye ensena ensename vuelve cayo cayeron bajo bajaron subio subieron crecio
    compraron pagaron hicieron entonces despues luego siguiente cuatro siete ocho nueve veinte
    cien millones bajos baja bajas equipo equipos trabajadores jefe almacen almacenes
    existencias impuestos descuento descuentos quejas llamadas correo edad bueno buenas
    perfecto listo cualquier alguno algun algunos algunas ninguno mucho muchos muchas poco pocos
    tengo eres estuvo hacer"""
)
# Spanish shares these with a neighbour, so they count only when no word is foreign to it.
SHARED_SPANISH = word_set(
    """a al de del en la lo le un una o e es son no si se su sus mi me con por para que como
    mas menos cada entre sobre desde este esta estas ese esa todo toda todos todas solo ha han ya
    mes meses ano anos dia dias semana semanas trimestre hora horas fecha ultimo ultima ultimos
    ultimas anterior cliente clientes pedido pedidos usuario usuarios pais paises categoria
    categorias canal vendedor vendedores vendido vendidos vendidas gastos costo costos compras
    factura facturas pagos media medio numero grafico grafica barras lista listar mostrar compara
    comparar ordena agrupa calcula explica publica norte sur oeste favor activos marca zona estado
    departamento empresa tipo unidades salario inventario margen tendencia dos tres cinco diez
    marzo abril agosto notas"""
)
# Many languages use these unchanged, so they are no clue.
INTERNATIONAL = word_set("top total ok okay vs region plan ticket ranking stock csv excel sql id")
SPANISH_SPELLING = re.compile(
    r"[csgx]ión$|ciones$|cion$|idad$|mientos?$|í[ao]s?$|[áéíú].+[aei]l[oa]s?$|^(?:qué|cómo|más|sí|años?)$"
)
# One shared word is enough if it links others. "De", "en" and "con" occur in English phrases too,
# so they count only beside an accent.
SPANISH_LINK = re.compile(r"\b(?:por|para|del)\b|^(?=.*[áíóúñ]).*\b(?:de|en|con)\b")
# None shows Spanish alone. They are spellings that Portuguese, Italian and French each lack.
NOT_A_NEIGHBOUR = (
    re.compile(
        r"^(?:la|una?|del|al|lo|es|sus?|facturas?)$|ñ|ll|(?<![qg])ue|ie[^nd]|í[ao]|mn|^pl.z"
        r"|(?:n|dad|ud|bles?|ones|[ai]les|ajes?|[ei]jos?|er[oa]s?)$"
    ),
    re.compile(r"^(?:de|en|por|para|cada|desde)$|[áíóúñj]|.[ai]d[ao]$|..[sd]$"),
    re.compile(r"^(?:por|para|con|cada|desde)$|[áíóúñ]|...[ao]s?$"),
)

# Portuguese, Italian, French, Catalan, German and Dutch, where they differ from Spanish.
OTHER = word_set(
    """qual quais quanto quanta quantos quantas quem quando onde foi foram os um uma em na nas ao
    aos da das pelo pela com sem mais tem temos nao mostre vendas venda produto produtos receita
    faturamento ontem hoje agora obrigado obrigada passado maior melhor ou nosso loja lojas
    il gli di dei della delle degli nel nella che chi quale quali quanti quante sono piu vendite
    prodotti clienti mese anno fatturato ordini grazie mostrami ieri oggi
    les des du au aux et est sont quel quelle quels quelles combien qui pour par dans avec nous
    ventes produits mai mois merci montre moi ce cette
    els amb quants quantes quin quina vendes
    der die den dem und ist sind gibt wie viele welche welcher wer nach im mit von zeige wir umsatz
    het een van hoeveel welke"""
)
OTHER_SPELLING = re.compile(r"[^\W\d_a-záéíóúüñ]|^(?:é|há|só|já|até)$|zion[ei]$")

CHINESE = re.compile(
    "[吗嗎呢吧么麼哪谁请了是把给按这這们們呀]|(?<![目标標])的|[几幾][个個条條次家月天]|多少|有[没沒]有"
    "|查[询詢一看]|列出|统计|显示|顯示|怎[样樣]|如何|各[个個]|一下|只看|只要|[换換改]成|还有|還有"
    "|[销銷]售[额額量]|[销銷]量|[订訂][单單][数數量]|[趋趨][势勢]|排名|排序|[对對]比|[占佔]比|同比|[环環]比"
    "|[总總][数數额額計计]|[状狀线線饼餅][图圖]|告[诉訴]|[谢謝]{2}|你好|[继繼][续續]|[请請][问問]"
    "|每|[帮幫]我|季度"
    "|用[户戶][数數量]|[几幾]行|[前后後][一两三五十\\d ]+[名个個条條]|去掉|[导導]出|[画畫][个個成]"
    "|[帮幫]助|新[对對][话話]|忘[记記]|定[时時]|控制台|[笔筆][记記]|报告|反馈"
)
# A word in katakana is most often a name, so only these few count.
JAPANESE = re.compile(
    "[ぁ-ゖ]+|売上|売り|推移|件数|一覧|前年|前月|先月|今月|先週|今週|昨年|月次|顧客|在庫|受注|上位|内訳"
    "|単価|新規|ヘルプ|テーブル|グラフ|ランキング|スケジュール|レポート|メモ|コンソール|リセット|フィードバック"
)

WORD_LISTS = (ENGLISH_GRAMMAR, ENGLISH, SPANISH, SHARED_SPANISH, OTHER)
ARTICLES = word_set("el la los las le les the new nueva nuevo")  # as in El Salvador or New York
